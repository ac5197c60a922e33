"""`run`: check everything, start everything, watch it, and write down what happened."""

import math
import os
import select
import shlex
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event
from typing import IO, Any

import cv2
from msgspec.structs import replace

from reidstream.bus import cameras as registry
from reidstream.bus.site import Site
from reidstream.bus.status import read_status
from reidstream.bus.subscription import Subscription, last_event_id
from reidstream.client import Client
from reidstream.config import Settings, load_settings
from reidstream.errors import ReidstreamError, Unavailable
from reidstream.events import EventId
from reidstream.outputs import writing
from reidstream.results import EVENTS_FILE, final_tracks, read_events, write_camera_files
from reidstream_services.api.address import address_of, listen
from reidstream_services.decoder.plan import already_finished, check_plans, plan_cameras
from reidstream_services.launcher.children import Child, Children
from reidstream_services.launcher.display import Display, summary
from reidstream_services.launcher.servers import own_state, server_program, start_servers
from reidstream_services.process import work_as

CAMERAS_PER_DECODER = 8
DRAIN_S = 3.0


@dataclass(frozen=True)
class Wishes:
    """What `run` takes beyond a site's settings."""

    out: Path | None = None
    state: Path | None = None
    serve: bool = False
    render: bool = False
    when_done: Callable[[], None] = lambda: None
    keeps_out: bool = True  # False when the caller deletes the folder afterwards


class Run:
    def __init__(self, flags: Mapping[str, Any], wishes: Wishes, stop: Event) -> None:
        """Refuses whatever can be refused before any process starts."""
        cv2.setNumThreads(1)  # the workers are forked from this process, which must therefore have one thread
        self._flags, self._wishes, self._stop = dict(flags), wishes, stop
        self._settings = settings = load_settings(flags, with_cameras=True)
        self._plans = plan_cameras(settings)
        if not (self._plans or settings.config or wishes.serve):
            raise ReidstreamError(
                "name a source, as in `reidstream run lobby.mp4`, or try `reidstream demo`."
            )
        if wishes.state and settings.redis:
            raise ReidstreamError(
                "--state is for the private Redis servers. Give --state or --redis, not both."
            )
        if wishes.render and not (wishes.out and wishes.keeps_out):
            raise ReidstreamError("--render writes into --out. Give a folder.")
        if not settings.redis:
            server_program()
        self._offers = check_plans(self._plans.values())
        self._ends = 0 < len(self._offers) == len(self._plans)
        self._is_fleeting = not (settings.redis or wishes.state)
        self._display = Display()
        self._log: IO[str] | None = None
        for name in sorted({end for link in settings.links for end in (link.source, link.target)}):
            if name not in self._plans:  # not a refusal: that camera may join later
                self._display.say(f"A link names the camera {name!r}, which this run does not have.")

    def execute(self) -> bool:
        """False if it was stopped before its files were done."""
        with ExitStack() as stack:
            self._listener = stack.enter_context(listen(self._settings, any_port=True))
            if self._wishes.state:
                stack.enter_context(own_state(self._wishes.state))
            stack.enter_context(closing(self._display))
            self._children = stack.enter_context(Children(self._display.say))
            self._connect()
            self._register()
            if self._wishes.out:
                self._log = stack.enter_context(_open_log(self._wishes.out))
            decoders = self._start_workers()
            while not (self._stop.is_set() or (self._ends and self._is_done())):
                self._turn()
            whole = not (self._ends and self._stop.is_set())
            if self._stop.is_set():
                self._drain(decoders)
            self._conclude()
            if whole:
                self._wishes.when_done()
            if self._wishes.serve and not self._stop.is_set():
                self._display.say(f"Still serving {address_of(self._listener)}. Ctrl-C stops.")
                while not self._stop.is_set():
                    self._turn(quietly=True)
            return whole

    def _connect(self) -> None:
        if private := not self._settings.redis:
            urls = start_servers(self._children, self._wishes.state)
            self._flags |= urls
            self._settings = replace(self._settings, redis=urls["redis"], frames_redis=urls["frames_redis"])
        self._site = Site(self._settings)
        self._site.check(frames=True)
        if private:
            self._site.announce_frames_redis()

    def _register(self) -> None:
        site, offered = self._site, {offer.name for offer in self._offers}
        for offer in self._offers:
            if registry.is_finished(site, offer.name, offer.fingerprint):
                raise already_finished(offer.name, site.name)
        self._after = last_event_id(site)
        for camera in self._unfinished():
            if camera.name not in offered and not registry.has_decoder(site, camera.name):
                self._display.say(f"{camera.name}: leaving a file that an earlier run did not finish.")
                registry.remove_camera(site, camera.name)
        files = [
            camera for name, camera in registry.register_files(site, self._offers).items() if name in offered
        ]
        self._origin_s = min((camera.start_s for camera in files), default=time.time())
        # A file that is resumed has its earlier events in the stream.
        self._after = min([self._after, *(camera.after_event for camera in files)], key=EventId.parse)
        self._events = Subscription(site, None, self._after, self._report_gap)
        self._expects_end = True

    def _start_workers(self) -> list[Child]:
        settings, count = self._settings, len(self._plans)
        embedders = _default_embedders(settings, count) if settings.embedders is None else settings.embedders
        for role in ["embedder"] * embedders + ["tracker", "linker"]:
            self._start(role)
        shares = math.ceil(count / CAMERAS_PER_DECODER) or int(bool(settings.config))
        options = {"stay": True, "motion_boxes": settings.detector == "motion"}
        decoders = [self._start("decoder", share=(k + 1, shares), **options) for k in range(shares)]
        self._api: Child | None = None
        self._greet()
        return decoders

    def _greet(self) -> None:
        settings, site = self._settings, self._site
        where = f"--redis {site.redis.address}{_flags_given(settings, 'site')}"
        frames = f" --frames-redis {site.frames_redis.address}" if settings.frames_redis else ""
        models = _flags_given(settings, "detector", "embedder", "classes")
        print(f"Look:       {address_of(self._listener)}")
        print(f"Subscribe:  reidstream events --follow {where}")
        print(f"Speed up:   reidstream embedder {where}{frames}{models}", flush=True)

    def _start(self, role: str, **options: object) -> Child:
        return self._children.start(role, partial(work_as, role, self._flags, **options))

    def _turn(self, *, quietly: bool = False) -> None:
        self._children.watch()
        # The api starts when somebody first calls, which spares most runs its memory and start-up.
        if self._api is None and select.select([self._listener], [], [], 0)[0]:
            self._api = self._start("api", listener=self._listener)
        try:
            self._copy_events(wait=True)
            if self._display.is_due() and not quietly:
                self._display.show(read_status(self._site))
        except Unavailable:
            time.sleep(0.1)  # the workers say so

    def _copy_events(self, *, wait: bool) -> bool:
        events = self._events.poll(wait=wait)
        self._expects_end |= not events or any(event.type == "camera.offline" for event in events)
        if self._log and events:
            self._log.writelines(f"{event.json()}\n" for event in events)
            self._log.flush()
        return bool(events)

    def _unfinished(self) -> list[registry.Camera]:
        return registry.unfinished_files(
            registry.read_cameras(self._site).values(), registry.read_linked(self._site)
        )

    def _is_done(self) -> bool:
        with suppress(Unavailable):
            if self._expects_end:
                self._expects_end = False
                return not any(camera.name in self._plans for camera in self._unfinished())
        return False

    def _drain(self, decoders: list[Child]) -> None:
        """Let what is in flight arrive. Files that cannot be resumed are ended, to decide all tracks."""
        self._children.stop(decoders)
        deadline = time.monotonic() + DRAIN_S
        with suppress(ReidstreamError):
            while read_status(self._site).backlog["frames"] and time.monotonic() < deadline - 1:
                self._turn(quietly=True)
            if self._is_fleeting:
                for camera in self._unfinished():
                    registry.remove_camera(self._site, camera.name)
                while self._unfinished() or any(
                    one.online for one in registry.read_linked(self._site).values()
                ):
                    if time.monotonic() > deadline:
                        break
                    self._turn(quietly=True)

    def _conclude(self) -> None:
        out = self._wishes.out
        while self._copy_events(wait=False):
            pass
        self._display.close()
        stored = Client.from_settings(self._settings).events(
            start=self._after, follow=False, on_gap=lambda _: None
        )
        tracks = final_tracks(read_events(out) if out else stored)
        print(summary(tracks, self._origin_s), flush=True)
        if out:
            added = {track.camera for track in tracks} if self._settings.config else set()
            write_camera_files(out, [*self._plans, *sorted(added - set(self._plans))], tracks)
            if self._wishes.render:
                from reidstream.video.mosaic import render_mosaic

                files = [plan.source for plan in self._plans.values() if not plan.source.live]
                render_mosaic(files, out, out / "mosaic.mp4")
            if self._wishes.keeps_out:
                print(f"Wrote {out}", flush=True)

    def _report_gap(self, missed: int) -> None:
        self._display.say(f"{missed} events expired before they could be written down.")


def _default_embedders(settings: Settings, cameras: int) -> int:
    """A core is left for the decoders and the rest. One file seldom keeps more than two embedders busy."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min((cores - 1) // settings.threads, 2 * cameras, 16))


def _flags_given(settings: Settings, *names: str) -> str:
    changed = [name for name in names if getattr(settings, name) != getattr(Settings(), name)]
    return "".join(f" --{name} {shlex.quote(getattr(settings, name))}" for name in changed)


def _open_log(out: Path) -> IO[str]:
    with writing(out, folder=True):
        return (out / EVENTS_FILE).open("w", encoding="utf-8")
