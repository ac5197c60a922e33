"""The decoder process: a thread for each camera, kept in step with the site's file."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple

from reidstream.bus.cameras import Camera, is_finished, register_files, remove_camera
from reidstream.bus.server import persist
from reidstream.bus.site import Site
from reidstream.bus.workers import Worker
from reidstream.config import Settings
from reidstream.errors import NotFound, ReidstreamError
from reidstream_services.decoder.feeds import Feed, FileFeed, LiveFeed
from reidstream_services.decoder.plan import CameraPlan, already_finished, check_plans, in_share, plan_cameras

log = logging.getLogger(__name__)


class Running(NamedTuple):
    plan: CameraPlan
    stop: Event
    outcome: Future[None]


class Decoding:
    def __init__(self, worker: Worker, share: tuple[int, int], stay: bool, motion_boxes: bool) -> None:
        self._worker, self._site, self._share, self._stay = worker, worker.site, share, stay
        self._motion_boxes = motion_boxes
        self._running: dict[str, Running] = {}

    def apply(self, settings: Settings) -> None:
        """Start, stop and restart cameras to match. Settings that are refused change nothing."""
        wanted = {name: plan for name, plan in plan_cameras(settings).items() if in_share(name, self._share)}
        outdated = [name for name, running in self._running.items() if running.plan != wanted.get(name)]
        new = [plan for name, plan in wanted.items() if name not in self._running or name in outdated]
        offers = check_plans(new)
        finished = [offer for offer in offers if is_finished(self._site, offer.name, offer.fingerprint)]
        if finished and len(finished) == len(wanted) and not self._stay:
            raise already_finished(finished[0].name, self._site.name)
        self.stop(outdated)
        for name in set(outdated) - set(wanted):
            try:
                remove_camera(self._site, name)
            except NotFound:
                pass
            except ReidstreamError as error:  # a standby has it now, and will remove it in turn
                log.info("%s", error)
        files = register_files(self._site, [offer for offer in offers if offer not in finished])
        for plan in new:
            if plan.source.name not in {offer.name for offer in finished}:
                self._start(settings, plan, files.get(plan.source.name))

    def is_done(self) -> bool:
        """Raises what a camera's thread raised."""
        done = [running.outcome for running in self._running.values() if running.outcome.done()]
        for outcome in done:
            outcome.result()
        return bool(done) and len(done) == len(self._running) and not self._stay

    def stop(self, names: list[str] | None = None) -> None:
        leaving = {
            name: self._running.pop(name) for name in (list(self._running) if names is None else names)
        }
        for running in leaving.values():
            running.stop.set()
        for running in leaving.values():
            running.outcome.exception()
        report = self._worker.report
        report.cameras = {name: counts for name, counts in report.cameras.items() if name not in leaving}

    def _start(self, settings: Settings, plan: CameraPlan, camera: Camera | None) -> None:
        running = self._running[plan.source.name] = Running(plan, Event(), Future())
        feed: Feed = (
            LiveFeed(settings, self._worker, plan, running.stop)
            if plan.source.live or camera is None
            else FileFeed(settings, self._worker, plan, running.stop, camera)
        )

        feed.motion_boxes = self._motion_boxes

        def run() -> None:
            try:
                feed.run()
                running.outcome.set_result(None)
            except BaseException as error:
                running.outcome.set_exception(error)

        Thread(target=run, name=plan.source.name, daemon=True).start()


def serve(
    load: Callable[[], Settings], stop: Event, share: tuple[int, int], stay: bool, motion_boxes: bool = True
) -> None:
    """Only the detector `motion` needs `motion_boxes`, but a decoder on its own cannot know the pool's."""
    settings = load()
    if not (settings.sources or settings.config):
        raise ReidstreamError("name a source, as in `reidstream decoder lobby=lobby.mp4`, or give --config.")
    site, edited = Site(settings), _last_edit(settings)
    site.check(frames=True)
    with Worker(site, "decoder") as worker:
        decoding = Decoding(worker, share, stay, motion_boxes)
        try:
            decoding.apply(settings)
            while not (stop.wait(0.25) or decoding.is_done()):
                if (latest := _last_edit(settings)) != edited:
                    if stop.wait(0.25) or _last_edit(settings) != latest:
                        continue  # an editor is still writing it
                    edited = latest
                    try:
                        persist(stop, lambda: decoding.apply(load()))
                    except ReidstreamError as error:
                        log.error("%s The cameras stay as they were.", error)
        finally:
            decoding.stop()


def _last_edit(settings: Settings) -> int | None:
    try:
        return Path(settings.config).stat().st_mtime_ns if settings.config else None
    except OSError:
        return None
