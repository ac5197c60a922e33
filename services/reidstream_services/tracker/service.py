"""The tracker process."""

import time
from threading import Event

from reidstream.bus.cameras import has_decoder
from reidstream.bus.site import Site
from reidstream.bus.streams import Entry
from reidstream.config import Settings
from reidstream.messages import Result
from reidstream.tracking import create_tracker
from reidstream_services.leader import Term, lead
from reidstream_services.tracker.camera import CameraTracker

# Long enough for a killed decoder to be started again without its camera's tracks being ended.
DECODER_GONE_S = 8.0


class Tracking:
    def __init__(self, term: Term, method: str) -> None:
        self._term, self._method = term, method
        site = term.site
        self.streams = [site.keys.detections]
        self._cameras = {
            name: CameraTracker(term.step, name, method) for name in site.redis.hash(site.keys.tracked)
        }
        self._heard = dict.fromkeys(self._cameras, time.monotonic())
        self._next_round = 0.0

    def work(self, entries: list[Entry]) -> None:
        term, now, changed = self._term, time.monotonic(), {}
        for entry in entries:
            if (result := term.read(entry, Result)) is None:
                continue
            name = result.stamp.camera
            if name not in self._cameras:
                self._cameras[name] = CameraTracker(term.step, name, self._method)
            camera, self._heard[name] = self._cameras[name], now
            for unwanted, _ in camera.order.add(result.stamp.position, (entry, result)):
                term.step.consume(unwanted)
            for due, message in camera.order.ready():
                with term.using(due):
                    camera.follow(message.emptied() if term.failed_before(due) else message)
                changed[name] = camera
        if now >= self._next_round:
            self._next_round = now + 1
            changed |= self._close_abandoned(now)
        for camera in changed.values():
            camera.save()

    def _close_abandoned(self, now: float) -> dict[str, CameraTracker]:
        """A live camera whose decoder died cannot say so itself."""
        closed = {}
        for name, camera in self._cameras.items():
            stamp, silent = camera.tracked.stamp, now - self._heard[name] > DECODER_GONE_S
            if (
                silent
                and stamp
                and stamp.live
                and camera.tracked.online
                and not has_decoder(self._term.site, name)
            ):
                camera.follow(Result(stamp=stamp, kind="offline", cause="its decoder is gone"))
                closed[name] = camera
        return closed


def serve(settings: Settings, stop: Event) -> None:
    create_tracker(settings.tracker)  # an unknown name is refused now, not at the first frame
    lead(Site(settings), "tracker", lambda term: Tracking(term, settings.tracker), stop)
