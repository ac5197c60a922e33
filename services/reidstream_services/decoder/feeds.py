"""One source's pictures as messages. A file waits for the pipeline; a live camera never does."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from threading import Event

from msgspec.structs import replace

from reidstream.bus.cameras import Camera, read_cameras, read_tracked, register_live
from reidstream.bus.server import Stopped, persist
from reidstream.bus.workers import CameraCounts, Worker
from reidstream.config import Settings
from reidstream.errors import ReidstreamError, Unavailable
from reidstream.messages import Frame, Kind, Result, Stamp
from reidstream.video.motion import Motion, MotionTest
from reidstream.video.reader import Picture, SourceError, read_frames
from reidstream_services.decoder.plan import CameraPlan
from reidstream_services.decoder.window import Rewound, Window

FILE_WINDOW = 32
LIVE_WINDOW_S = 0.8
BEHIND_S, BEHIND_PASS_S = 0.4, 2.0
THUMBNAIL_EVERY_S = 0.5
RECONNECT_S = (0.5, 10.0)  # the first pause and the longest

log = logging.getLogger(__name__)


class Feed:
    """Runs in a thread of its own until `stop`, under the camera's lease."""

    def __init__(self, settings: Settings, worker: Worker, plan: CameraPlan, stop: Event) -> None:
        self._settings, self._worker, self._site, self._plan, self._stop = (
            settings,
            worker,
            worker.site,
            plan,
            stop,
        )
        self._name = plan.source.name
        self._lease = worker.site.keys.camera_lease(self._name)
        self._geometry = plan.geometry()
        self.motion_boxes = True
        self._counts = CameraCounts()
        self._damage: list[str] = []

    def run(self) -> None:
        try:
            while True:
                while not persist(self._stop, lambda: self._worker.acquire(self._lease)):
                    self._pause(0.25)
                self._worker.report.cameras = self._worker.report.cameras | {self._name: self._counts}
                try:
                    return self._feed()
                except Rewound:
                    log.warning("%s: starting again from what Redis holds.", self._name)
        except Stopped:
            pass
        finally:
            self._worker.release(self._lease)

    def _feed(self) -> None:
        raise NotImplementedError

    def _pause(self, seconds: float) -> None:
        if self._stop.wait(max(0.0, seconds)):
            raise Stopped

    def _keep_lease(self) -> None:
        """A lease that lapsed during an outage is simply taken again, unless another decoder was first."""
        if not self._worker.holds(self._lease) and not self._worker.acquire(self._lease):
            raise Rewound

    def _looks(self) -> Iterator[tuple[Picture, Motion]]:
        plan = self._plan
        test = MotionTest(plan.options.ignore, boxes=self.motion_boxes)
        self._thumbnails_s, self._camera_motion = -math.inf, None
        if plan.options.moving:
            from reidstream.tracking.camera_motion import CameraMotion

            self._camera_motion = CameraMotion()
        pictures = read_frames(
            plan.source,
            rate_hz=plan.rate_hz,
            max_side=plan.frame_size,
            on_damage=self._note_damage,
            hardware=self._settings.hardware_decoding,
        )
        with closing(pictures):
            for picture in pictures:
                if self._stop.is_set():
                    raise Stopped
                yield picture, test.look(picture)

    def _message(
        self, stamp: Stamp, picture: Picture, motion: Motion, *, sent: bool = False
    ) -> Frame | Result:
        """One that was `sent` before a restart is gone through only for what later messages depend on."""
        if not motion.look:
            return Result(stamp=stamp, kind="still", geometry=self._geometry)
        frame = Frame(
            stamp=stamp,
            jpeg=b"" if sent else picture.jpeg(),
            moving_xyxy=motion.movement.moving_xyxy,
            changed_xyxy=motion.movement.changed_xyxy,
            wants_thumbnails=picture.time_s - self._thumbnails_s >= THUMBNAIL_EVERY_S,
            ignored=self._plan.options.ignore,
            geometry=self._geometry,
        )
        if frame.wants_thumbnails:
            self._thumbnails_s = picture.time_s
        if self._camera_motion:
            frame.camera_motion = self._camera_motion.since_last(picture.rgb(), picture.source_size)
        return frame

    def _send(self, window: Window, message: Frame | Result) -> None:
        window.send(message)
        self._counts.published += 1
        self._counts.in_flight = window.in_flight

    def _note_damage(self, text: str) -> None:
        log.warning("%s", text)
        self._damage = [*self._damage[:2], text]


class FileFeed(Feed):
    def __init__(
        self, settings: Settings, worker: Worker, plan: CameraPlan, stop: Event, camera: Camera
    ) -> None:
        super().__init__(settings, worker, replace(plan, rate_hz=camera.rate_hz), stop)
        self._camera = camera

    def _feed(self) -> None:
        camera, started = self._camera, None
        if persist(self._stop, lambda: read_cameras(self._site)).get(camera.name) != camera:
            raise ReidstreamError(
                f"{camera.name}: the site has dropped or replaced this file. Start it again."
            )
        window = persist(self._stop, lambda: Window(self._site, camera, FILE_WINDOW))
        stamp = Stamp(camera.name, camera.epoch, 0, False, camera.start_s, 0, (0, 0))
        self._damage = []
        try:
            # After a restart the file is read from its start again, as the motion test has a memory.
            for seq, (picture, motion) in enumerate(self._looks(), 1):
                time_s = camera.start_s + picture.time_s
                stamp = Stamp(
                    camera.name, camera.epoch, seq, False, time_s, picture.number, picture.source_size
                )
                message = self._message(stamp, picture, motion, sent=seq <= window.seq)
                if self._settings.realtime and seq > window.seq:
                    started = started or time.monotonic() - picture.time_s
                    self._pause(started + picture.time_s - time.monotonic())
                self._deliver(window, message)
        except SourceError as error:
            if not stamp.seq:
                raise
            self._note_damage(str(error))
        last = Stamp(camera.name, camera.epoch, stamp.seq + 1, False, stamp.time_s, stamp.frame, stamp.size)
        self._deliver(window, Result(stamp=last, kind="end", cause="; ".join(["end of file", *self._damage])))
        self._wait_for_room(window, 1)
        self._counts.in_flight = 0

    def _deliver(self, window: Window, message: Frame | Result) -> None:
        if message.stamp.seq > window.seq:
            self._wait_for_room(window, FILE_WINDOW)
            persist(self._stop, partial(self._send, window, message))

    def _wait_for_room(self, window: Window, size: int) -> None:
        persist(self._stop, self._keep_lease)
        while not persist(self._stop, lambda: window.has_room(wait=True, size=size)):
            self._pause(0)


class LiveFeed(Feed):
    def _feed(self) -> None:
        site = self._site
        self._camera = camera = persist(self._stop, lambda: register_live(site, self._name))
        size = max(4, math.ceil(LIVE_WINDOW_S * self._plan.rate_hz))
        self._window = persist(self._stop, lambda: Window(site, camera, size))
        before = persist(self._stop, lambda: read_tracked(site, self._name)).stamp
        self._frame, self._size = (before.frame, before.size) if before else (0, (0, 0))
        self._away_until, self._offered, self._owes_a_look = 0.0, 0.0, False
        pause_s, reported = 0.0, None
        try:
            while True:
                first_frame = self._frame  # numbers go on from one connection to the next
                try:
                    for picture, motion in self._looks():
                        if reported:
                            log.info("%s: online.", self._name)
                        self._frame, self._size = first_frame + picture.number, picture.source_size
                        pause_s, reported = 0.0, None
                        self._offer(picture, motion)
                except SourceError as error:
                    if str(error) != reported:
                        log.warning("%s", reported := str(error))
                        persist(self._stop, partial(self._close, "offline", reported))
                pause_s = min(max(pause_s * 2, RECONNECT_S[0]), RECONNECT_S[1])
                self._pause(pause_s)
                persist(self._stop, self._keep_lease)
        except Stopped:
            try:
                self._close("end", "stopped")
            except ReidstreamError as error:
                log.warning("%s", error)
            raise

    def _offer(self, picture: Picture, motion: Motion) -> None:
        window = self._window
        try:
            if time.monotonic() >= self._away_until and not self._is_behind(picture):
                self._keep_lease()
                if window.has_room(wait=False):
                    # The picture that the motion test compares with may have been dropped, unseen.
                    motion.look |= self._owes_a_look
                    self._owes_a_look = False
                    return self._send(window, self._message(self._stamp(picture.time_s), picture, motion))
        except Unavailable as error:
            if time.monotonic() > self._away_until + 30:
                log.warning("%s: dropping frames: %s", self._name, error)
            self._away_until = time.monotonic() + 0.5
        self._owes_a_look |= motion.look
        self._counts.dropped += 1
        return None

    def _is_behind(self, picture: Picture) -> bool:
        """On a host that is too busy to decode in time, dropping frees the processor to catch up.

        One frame now and then still goes, as a camera whose own clock has paused looks the same for a while.
        """
        if time.time() - picture.time_s > BEHIND_S and time.monotonic() - self._offered < BEHIND_PASS_S:
            return True
        self._offered = time.monotonic()
        return False

    def _close(self, kind: Kind, cause: str) -> None:
        """No frames follow that would show a gap, so see the last ones through, for a little while."""
        self._window.send(Result(stamp=self._stamp(time.time()), kind=kind, cause=cause))
        deadline = time.monotonic() + 3
        while not self._window.has_room(wait=True, size=1) and time.monotonic() < deadline:
            pass

    def _stamp(self, time_s: float) -> Stamp:
        return Stamp(
            self._name, self._camera.epoch, self._window.seq + 1, True, time_s, self._frame, self._size
        )
