"""One camera's tracks from birth to end. A `Method` decides which box continues which track."""

import numpy as np
from msgspec import Struct

from reidstream import codec
from reidstream.arrays import Floats, Ints, Mask
from reidstream.observations import Detections, TrackingStep, TrackPoints
from reidstream.tracking.likeness import Likeness
from reidstream.tracking.method import Method, Scene
from reidstream.tracking.table import TrackTable, join, take

_NO_ROWS = np.empty(0, np.intp)


class _State(Struct):
    tracks: TrackTable
    waiting: TrackPoints  # the sightings of tracks not yet confirmed
    likeness: Likeness
    time_s: float | None = None
    confirmed_count: int = 0
    started_count: int = 0


class Tracker:
    def __init__(self, method: Method, saved: bytes | None = None) -> None:
        self._method = method
        if saved is not None:
            self._state = codec.decode(saved, _State)
            return
        tracks = self._new_tracks(np.empty((0, 4)), np.empty(0), 0.0, 0, 0)
        self._state = _State(tracks, _sightings(tracks, _NO_ROWS, 0.0, 0), Likeness.unknown())

    def save(self) -> bytes:
        return codec.encode(self._state)

    def update(
        self,
        detections: Detections,
        time_s: float,
        frame: int,
        frame_size: tuple[int, int],
        camera_motion: Floats | None = None,
    ) -> TrackingStep:
        state, method = self._state, self._method
        b = detections.boxes_xyxy
        usable = np.flatnonzero(
            (detections.scores >= method.lowest_score)
            & np.isfinite(b).all(axis=1)
            & (b[:, 2:] > b[:, :2]).all(axis=1)
        )
        detections = take(detections, usable)
        dimension = detections.vectors.shape[1]
        if dimension != state.tracks.vectors.shape[2]:
            state.tracks.vectors = np.zeros(
                (len(state.tracks.ids), method.stored_vectors, dimension), np.float16
            )
            state.tracks.vector_counts[:] = 0
            state.waiting.vectors = np.zeros((len(state.waiting.tracks), dimension), np.float32)
            state.waiting.qualities[:] = 0
        step_s = 0.0 if state.time_s is None else max(time_s - state.time_s, 0.0)
        state.time_s = time_s
        tracks = state.tracks
        tracks.means, tracks.covariances = method.filter.predict(tracks.means, tracks.covariances, step_s)
        measured = method.filter.measure(detections.boxes_xyxy)
        assignment = method.match(Scene(tracks, detections, measured, time_s, step_s, state.likeness))
        rows, columns = assignment.pairs()
        tracks.means[rows], tracks.covariances[rows] = method.filter.correct(
            tracks.means[rows], tracks.covariances[rows], measured[columns]
        )
        tracks.visible = ~assignment.free_tracks
        tracks.hits[rows] += 1
        tracks.seen_s[rows] = time_s
        tracks.last_xyxy[rows] = detections.boxes_xyxy[columns]
        tracks.scores[rows] = detections.scores[columns]
        born = np.flatnonzero(assignment.free_boxes & (detections.scores >= method.start_score))
        rows, columns = np.append(rows, len(tracks.ids) + np.arange(len(born))), np.append(columns, born)
        new = self._new_tracks(
            detections.boxes_xyxy[born], detections.scores[born], time_s, state.started_count, dimension
        )
        state.started_count += len(born)
        state.tracks = tracks = join(tracks, new)
        points = _sightings(tracks, rows, time_s, frame)
        points.vectors, points.qualities = detections.vectors[columns], detections.qualities[columns]
        points.detections = usable[columns]
        described = points.qualities > 0
        known = described & (tracks.vector_counts[rows] > 0)
        state.likeness.learn(tracks.mean_vectors(rows[known]) @ points.vectors[known].T)
        tracks.remember(rows[described], points.vectors[described])
        return self._report(points, time_s)

    def hold(self, time_s: float, frame: int) -> TrackingStep:
        tracks = self._state.tracks
        self._state.time_s = time_s
        rows = np.flatnonzero(tracks.visible)
        tracks.means[:, 1] = 0
        tracks.seen_s[rows] = time_s
        tracks.hits[rows] += 1
        return self._report(_sightings(tracks, rows, time_s, frame), time_s)

    def finish(self) -> TrackingStep:
        state = self._state
        state.waiting = take(state.waiting, _NO_ROWS)
        return TrackingStep(state.waiting, self._drop(np.ones(len(state.tracks.ids), bool)))

    def _report(self, points: TrackPoints, time_s: float) -> TrackingStep:
        state, tracks = self._state, self._state.tracks
        state.waiting.detections[:] = -1
        points = join(state.waiting, points)
        for row in np.flatnonzero((tracks.ids < 0) & (tracks.hits >= self._method.hits_to_confirm)):
            state.confirmed_count += 1
            points.tracks[points.tracks == tracks.ids[row]] = tracks.ids[row] = state.confirmed_count
        ended = self._drop(time_s - tracks.seen_s > np.where(tracks.ids > 0, self._method.max_gap_s, 0.1))
        state.waiting = take(points, (points.tracks < 0) & np.isin(points.tracks, state.tracks.ids))
        return TrackingStep(take(points, points.tracks > 0), ended)

    def _drop(self, over: Mask) -> list[int]:
        ids = self._state.tracks.ids[over]
        self._state.tracks = take(self._state.tracks, ~over)
        return [int(track) for track in ids if track > 0]

    def _new_tracks(
        self, boxes_xyxy: Floats, scores: Floats, time_s: float, started: int, dimension: int
    ) -> TrackTable:
        count = len(scores)
        means, covariances = self._method.filter.start(self._method.filter.measure(boxes_xyxy))
        return TrackTable(
            -1 - started - np.arange(count),
            means,
            covariances,
            np.ones(count, int),
            np.full(count, time_s),
            np.full(count, time_s),
            np.ones(count, bool),
            boxes_xyxy,
            boxes_xyxy,
            scores,
            scores,
            np.zeros((count, self._method.stored_vectors, dimension), np.float16),
            np.zeros(count, int),
        )


def _sightings(tracks: TrackTable, rows: Ints, time_s: float, frame: int) -> TrackPoints:
    count = len(rows)
    return TrackPoints(
        tracks.ids[rows],
        np.full(count, time_s),
        np.full(count, frame),
        tracks.last_xyxy[rows],
        tracks.scores[rows],
        np.zeros((count, tracks.vectors.shape[2]), np.float32),
        np.zeros(count, np.float32),
        np.full(count, np.nan),
        np.full(count, -1),
    )
