"""The embedder process. It keeps nothing between frames, so any number can share the work."""

import logging
import time
from threading import Event

from reidstream.appearance import load_embedder
from reidstream.bus.card import EmbedderCard, claim_card
from reidstream.bus.frames import Delivery, FramePool, publish_result, withdraw
from reidstream.bus.server import persist
from reidstream.bus.site import Site
from reidstream.bus.streams import Unreadable
from reidstream.bus.workers import Worker
from reidstream.config import Settings
from reidstream.detection import load_detector
from reidstream.errors import ReidstreamError, Unavailable
from reidstream.messages import Frame, Result
from reidstream.observations import Movement
from reidstream.perception import perceive, thumbnails
from reidstream.video.pictures import decode_picture

# A live frame that has waited this long is dropped, so that an overloaded pool stays live.
MAX_LIVE_AGE_S = 0.8
# A frame that was in the hands of this many embedders, and finished by none, is taken to kill them.
MAX_ATTEMPTS = 6

log = logging.getLogger(__name__)


class Embedding:
    def __init__(self, settings: Settings, worker: Worker) -> None:
        self._site, self._worker = worker.site, worker
        self._pool = FramePool(worker.site, worker.token)
        classes = [name.strip() for name in settings.classes.split(",")]
        device, threads = settings.device, settings.threads
        self._detector = load_detector(settings.detector, classes=classes, device=device, threads=threads)
        self._embedder = model = load_embedder(settings.embedder, device=device, threads=threads)
        self._card = EmbedderCard(model.name, model.fingerprint, model.dimension, model.calibration)
        self._claimed = False

    def work(self, stop: Event) -> None:
        """One frame, if there is one."""
        try:
            if not self._claimed:
                claim_card(self._site, self._card)
                self._claimed = True
            delivery = self._pool.take()
        except Unavailable:
            self._claimed = False  # the server may come back empty
            raise
        if delivery is not None:
            started = time.monotonic()
            if result := self._result(delivery):
                persist(stop, lambda: publish_result(self._site, result))
            withdraw(self._site, delivery.entry.id)
            self._worker.worked(started, int(result is not None and result.kind == "seen"))

    def _result(self, delivery: Delivery) -> Result | None:
        try:
            frame = delivery.entry.message(Frame)
        except Unreadable as error:
            return self._failed(delivery, None, str(error))
        if frame.stamp.live and delivery.age_s > MAX_LIVE_AGE_S:
            return Result(stamp=frame.stamp, kind="dropped", cause="late")
        if delivery.attempt > MAX_ATTEMPTS:
            return self._failed(delivery, frame, f"{MAX_ATTEMPTS} embedders began it and none finished")
        try:
            frame_rgb = decode_picture(frame.jpeg)
        except ReidstreamError as error:
            return self._failed(delivery, frame, str(error))
        size, movement = frame.stamp.size, Movement(frame.moving_xyxy, frame.changed_xyxy)
        found = perceive(
            self._detector, self._embedder, frame_rgb, size, movement, frame.ignored, frame.geometry
        )
        return Result(
            stamp=frame.stamp,
            kind="seen",
            detections=found,
            thumbnails=thumbnails(frame_rgb, size, found) if frame.wants_thumbnails else {},
            geometry=frame.geometry,
            camera_motion=frame.camera_motion,
        )

    def _failed(self, delivery: Delivery, frame: Frame | None, cause: str) -> Result | None:
        log.warning("set aside frame %s: %s", delivery.entry.id.decode(), cause)
        self._pool.bury(delivery.entry, cause)
        return Result(stamp=frame.stamp, kind="dropped", cause="failed") if frame else None


def serve(settings: Settings, stop: Event) -> None:
    site = Site(settings)
    site.check(frames=True)
    worker = Worker(site, "embedder")
    embedding = Embedding(settings, worker)
    with worker:
        while not stop.is_set():
            persist(stop, lambda: embedding.work(stop))
