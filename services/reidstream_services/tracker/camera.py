"""One camera's tracker, with what is stored about it."""

from msgspec.structs import replace

from reidstream.bus.cameras import read_tracked
from reidstream.bus.step import Step
from reidstream.bus.streams import Entry
from reidstream.codec import encode
from reidstream.messages import Result, Tracks
from reidstream.observations import TrackingStep
from reidstream.ordering import Reorder
from reidstream.tracking import Tracker, create_tracker

# A new thumbnail replaces a track's old one only when it is this much better.
THUMBNAIL_GAIN = 1.15


class CameraTracker:
    def __init__(self, step: Step, name: str, method: str) -> None:
        self._step, self._name, self._method = step, name, method
        self.tracked = read_tracked(step.site, name)
        self.order = Reorder[tuple[Entry, Result]](self.tracked.position)
        self._saved = step.site.redis("GET", step.site.keys.tracker(name))
        self._tracker: Tracker | None = None

    def follow(self, result: Result) -> None:
        """Hand the linker what this message, the next in order, has changed."""
        tracked, stamp = self.tracked, result.stamp
        restarted = self._tracker is None and (self._saved is None or tracked.method != self._method)
        if restarted:
            self._saved, tracked.method, tracked.thumbnail_ranks = None, self._method, {}
            tracked.track_offset = tracked.last_track
        if self._tracker is None:
            self._tracker = create_tracker(self._method, self._saved, result.geometry)
        step = None
        if result.kind == "seen" and result.detections is not None:
            step = self._tracker.update(
                result.detections, stamp.time_s, stamp.frame, stamp.size, result.camera_motion
            )
        elif result.kind == "still":
            step = self._tracker.hold(stamp.time_s, stamp.frame)
        elif result.kind in ("offline", "end"):
            step = self._tracker.finish()
        tracked.stamp, tracked.online = stamp, result.kind not in ("offline", "end")
        tracks = Tracks(stamp=stamp, kind=result.kind, cause=result.cause, restarted=restarted)
        if step is not None and (len(step.points.tracks) or step.ended):
            tracks.step = self._renumbered(step)
            tracks.thumbnails = self._better_thumbnails(tracks.step, result.thumbnails)
        self._step.append(self._step.site.keys.tracks, tracks)

    def save(self) -> None:
        keys = self._step.site.keys
        self._step.write("HSET", keys.tracked, self._name, encode(self.tracked))
        if self._tracker is not None:
            self._step.write("SET", keys.tracker(self._name), self._tracker.save())
            self._step.keep(keys.tracker(self._name))

    def _renumbered(self, step: TrackingStep) -> TrackingStep:
        offset = self.tracked.track_offset
        points = replace(step.points, tracks=step.points.tracks + offset)
        self.tracked.last_track = max([self.tracked.last_track, *points.tracks.tolist()])
        return TrackingStep(points, [track + offset for track in step.ended])

    def _better_thumbnails(self, step: TrackingStep, offered: dict[int, bytes]) -> dict[int, bytes]:
        ranks, points, chosen = self.tracked.thumbnail_ranks, step.points, {}
        if offered:
            offers = (points.qualities + 0.1 * points.scores).tolist()
            for track, row, rank in zip(
                points.tracks.tolist(), points.detections.tolist(), offers, strict=True
            ):
                if row in offered and rank > THUMBNAIL_GAIN * ranks.get(track, 0.0):
                    ranks[track], chosen[track] = rank, offered[row]
        for track in step.ended:
            ranks.pop(track, None)
        return chosen
