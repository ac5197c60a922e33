"""One camera's tracks from birth to end. A `Method` decides which box continues which track."""

import numpy as np
from msgspec import Struct

from reidstream import codec
from reidstream.appearance.pose import STILL_HEIGHTS_PER_S, poses_in_picture
from reidstream.appearance.pose_geometry import CameraGeometry
from reidstream.arrays import Floats, Ints, Mask
from reidstream.observations import Detections, TrackingStep, TrackPoints
from reidstream.tracking.intake import usable_detections
from reidstream.tracking.likeness import Likeness
from reidstream.tracking.method import Method, Scene
from reidstream.tracking.stitching import stitch
from reidstream.tracking.table import TrackTable, join, take

_NO_ROWS = np.empty(0, np.int64)
LONGEST_STEP_S = 3.05  # nobody is followed across a longer break in the frames
_LONGEST_WAIT_S = 3.0  # of the sightings that an unconfirmed track brings along
_LONGEST_REST_S = 30.0
_POSE_STEP_S = 0.1


class _State(Struct):
    tracks: TrackTable
    waiting: TrackPoints  # the sightings of unconfirmed tracks
    likeness: Likeness
    time_s: float | None = None
    started_count: int = 0
    confirmed_count: int = 0


class Tracker:
    def __init__(
        self, method: Method, saved: bytes | None = None, geometry: CameraGeometry | None = None
    ) -> None:
        self._method, self._geometry = method, geometry
        if saved is None:
            ring = method.stored_vectors, 0
            tracks = TrackTable.start(_NO_ROWS, np.empty((0, 4)), np.empty(0), 0.0, method.filter, ring)
            self._state = _State(tracks, tracks.sightings(_NO_ROWS, 0.0, 0, np.empty(0)), Likeness.unknown())
        else:
            self._state = codec.decode(saved, _State)

    @property
    def idle(self) -> bool:
        """Whether it follows nothing, so that an empty frame would change nothing."""
        return not len(self._state.tracks.ids)

    def save(self) -> bytes:
        """All that is needed to go on, bit for bit."""
        return codec.encode(self._state)

    def update(
        self,
        detections: Detections,
        time_s: float,
        frame: int,
        frame_size: tuple[int, int],
        camera_motion: Floats | None = None,
    ) -> TrackingStep:
        """Take one frame's boxes. `camera_motion` (2, 3) maps the last frame's pixels to this one's."""
        state, method = self._state, self._method
        self._expect_vectors(detections.vectors.shape[1])
        kept, detections = usable_detections(
            detections, frame_size, method.lowest_score, state.tracks.vectors.shape[2]
        )
        step_s, ended = self._advance(time_s)
        tracks = state.tracks
        tracks.means, tracks.covariances = method.filter.predict(tracks.means, tracks.covariances, step_s)
        tracks.missed_s += step_s
        if camera_motion is not None:
            tracks.follow_camera(camera_motion, method.filter)
        rows, columns = self._assign(detections, time_s, step_s)
        points = state.tracks.sightings(rows, time_s, frame, self._poses(rows, frame_size))
        points.detections = kept[columns]
        if np.count_nonzero(detections.qualities):
            obscured = np.ones(len(state.tracks.ids), bool)
            obscured[rows] = detections.qualities[columns] == 0
            state.tracks.obscured_s[obscured] = time_s
            trusted = ~obscured[rows] & (state.tracks.doubts[rows] == 0)
            points.vectors[trusted] = detections.vectors[columns[trusted]]
            points.qualities[trusted] = detections.qualities[columns[trusted]]
            self._learn(rows[trusted], points.vectors[trusted])
        else:
            state.tracks.obscured_s.fill(time_s)
        return self._report(points, time_s, ended)

    def hold(self, time_s: float, frame: int) -> TrackingStep:
        """Take a frame in which nothing moved: it counts as seeing again whoever was last seen."""
        step_s, ended = self._advance(time_s)
        tracks = self._state.tracks
        rows = tracks.visible.nonzero()[0]
        # Somebody who was at rest when a look missed them cannot have left while nothing moves.
        speeds = np.hypot(*tracks.means[:, 1, :2].T) / tracks.means[:, 0, 3]
        resting = (speeds < STILL_HEIGHTS_PER_S) & (time_s - tracks.seen_s < _LONGEST_REST_S)
        tracks.missed_s[~resting] += step_s
        tracks.means[rows, 1] = 0
        tracks.see(rows, tracks.last_xyxy[rows], tracks.scores[rows], time_s)
        tracks.held_count[rows] += 1
        return self._report(tracks.sightings(rows, time_s, frame, np.full(len(rows), np.nan)), time_s, ended)

    def finish(self) -> TrackingStep:
        """End every track. Ids go on from where they were."""
        state = self._state
        state.waiting, state.time_s = take(state.waiting, _NO_ROWS), None
        return TrackingStep(take(state.waiting, _NO_ROWS), self._drop(np.ones(len(state.tracks.ids), bool)))

    def _expect_vectors(self, dimension: int) -> None:
        """Vectors of a new length come from another embedder, and cannot be compared with the old."""
        state = self._state
        if dimension and dimension != state.tracks.vectors.shape[2]:
            state.tracks.vectors = np.zeros((*state.tracks.vectors.shape[:2], dimension), np.float16)
            state.waiting.vectors = np.zeros((len(state.waiting.tracks), dimension), np.float32)
            state.tracks.looks = np.zeros((len(state.tracks.ids), dimension), np.float32)
            state.tracks.vector_counts[:] = state.waiting.qualities[:] = 0
            state.likeness = Likeness.unknown()

    def _advance(self, time_s: float) -> tuple[float, list[int]]:
        """Move the clock on. Gives the step, and the tracks that a break in the frames has ended."""
        state = self._state
        step_s = 0.0 if state.time_s is None else max(time_s - state.time_s, 0.0)
        state.time_s = time_s
        broken = step_s > LONGEST_STEP_S
        return step_s, self._drop(np.ones(len(state.tracks.ids), bool)) if broken else []

    def _assign(self, detections: Detections, time_s: float, step_s: float) -> tuple[Ints, Ints]:
        """Continue tracks and start new ones. Gives the rows of all that are seen, and of their boxes."""
        state, method, tracks = self._state, self._method, self._state.tracks
        boxes_xyxy, scores = detections.boxes_xyxy, detections.scores
        measured = method.filter.measure(boxes_xyxy)
        assignment = method.match(Scene(tracks, detections, measured, time_s, step_s, state.likeness))
        rows, columns = assignment.pairs()
        tracks.means[rows], tracks.covariances[rows] = method.filter.correct(
            tracks.means.take(rows, 0),
            tracks.covariances.take(rows, 0),
            measured.take(columns, 0),
            assignment.noise_scales.take(columns, 0),
        )
        tracks.see(rows, boxes_xyxy.take(columns, 0), scores[columns], time_s)
        tracks.visible = ~assignment.free_tracks
        born = (assignment.free_boxes & (scores >= method.start_score)).nonzero()[0]
        if not len(born):
            return rows, columns
        serials = np.arange(len(born))
        ids, ring = -1 - state.started_count - serials, tracks.vectors.shape[1:]
        state.tracks = join(
            tracks, TrackTable.start(ids, boxes_xyxy[born], scores[born], time_s, method.filter, ring)
        )
        state.started_count += len(born)
        return np.concatenate([rows, len(tracks.ids) + serials]), np.concatenate([columns, born])

    def _poses(self, rows: Ints, frame_size: tuple[int, int]) -> Floats:
        means, to_boxes = self._state.tracks.means.take(rows, 0), self._method.filter.boxes
        now, later = to_boxes(means[:, 0]), to_boxes(means[:, 0] + _POSE_STEP_S * means[:, 1])
        if self._geometry is None:
            return poses_in_picture(now, later, _POSE_STEP_S)
        return self._geometry.poses(now, later, _POSE_STEP_S, frame_size)

    def _learn(self, rows: Ints, vectors: Floats) -> None:
        tracks = self._state.tracks
        known = (tracks.vector_counts[rows] > 0) & (tracks.ids[rows] > 0)
        self._state.likeness.learn(tracks.looks[rows[known]] @ vectors[known].T)
        tracks.remember(rows, vectors)

    def _report(self, points: TrackPoints, time_s: float, ended: list[int]) -> TrackingStep:
        state, method, tracks = self._state, self._method, self._state.tracks
        unconfirmed = tracks.ids < 0
        over = tracks.missed_s > np.where(unconfirmed, method.max_unconfirmed_gap_s, method.max_gap_s)
        if np.count_nonzero(on_trial := unconfirmed & tracks.visible):
            points = join(state.waiting, points)
            if len(ready := (on_trial & method.confirms(tracks)).nonzero()[0]):
                over[self._confirm(ready, points)] = True
            state.waiting, points = points, take(points, points.tracks > 0)
        if len(state.waiting.tracks):
            kept = (state.waiting.tracks < 0) & (time_s - state.waiting.times_s < _LONGEST_WAIT_S)
            for track in tracks.ids[over & unconfirmed]:
                kept &= state.waiting.tracks != track
            if np.count_nonzero(kept) < len(kept):
                state.waiting = take(state.waiting, kept)
            state.waiting.detections.fill(-1)
        return TrackingStep(points, ended + self._drop(over))

    def _confirm(self, rows: Ints, points: TrackPoints) -> Ints:
        """Give ids to these tracks and their points. Gives the rows of the lost tracks that they replace."""
        state, tracks = self._state, self._state.tracks
        stitches = self._method.stitches and not tracks.visible.all()
        heirs, lost = stitch(tracks, rows, state.likeness) if stitches else (_NO_ROWS, _NO_ROWS)
        inherited = dict(zip(heirs.tolist(), tracks.ids[lost].tolist(), strict=True))
        tracks.inherit(heirs, lost)
        for row in rows.tolist():
            state.confirmed_count += row not in inherited
            track = inherited.get(row, state.confirmed_count)
            points.tracks[points.tracks == tracks.ids[row]] = track
            tracks.ids[row] = track
        return lost

    def _drop(self, over: Mask) -> list[int]:
        if not np.count_nonzero(over):
            return []
        ids = self._state.tracks.ids[over]
        self._state.tracks = take(self._state.tracks, ~over)
        return [track for track in ids.tolist() if track > 0]
