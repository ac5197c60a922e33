"""Which cameras a site has, and how far the tracker and the linker have come with each."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from reidstream.bus.server import BLOCK_MS, Command
from reidstream.bus.site import Site
from reidstream.bus.step import RUN_COMMANDS, pack_commands
from reidstream.bus.streams import append, entries_of
from reidstream.bus.subscription import last_event_id
from reidstream.codec import decode, encode
from reidstream.errors import NotFound, ReidstreamError, Unavailable
from reidstream.events import PathPoint
from reidstream.messages import Kind, Position, Result, Stamp

# Between one batch of files and the next: long enough that nobody seems to be in two places at once.
PAUSE_BETWEEN_FILES_S = 10

_UNLESS_CHANGED = f"""#!lua
if (redis.call('HGET', KEYS[1], 'registrations') or '0') ~= ARGV[1] then return 0 end
redis.call('HINCRBY', KEYS[1], 'registrations', 1)
local commands = cmsgpack.unpack(ARGV[2])
{RUN_COMMANDS}
return 1"""


class Camera(Struct, frozen=True):
    """A registration. Each file, and each start of a live camera's decoder, is a new epoch."""

    name: str
    epoch: int
    live: bool
    start_s: float = 0.0  # of a file
    fingerprint: str = ""
    duration_s: float | None = None
    rate_hz: float = 0.0  # a file is resumed at the rate that it began with, or `seq` would mean other frames
    after_event: str = "0-0"  # the site's latest event at the time
    removed: bool = False

    @property
    def recording(self) -> str:
        return f"{self.fingerprint}:{self.name}"


class Tracked(Struct):
    """The tracker's place in one camera. It outlasts the tracks themselves, which hold vectors."""

    stamp: Stamp | None = None  # of the last message used
    online: bool = False
    last_track: int = 0
    track_offset: int = 0  # keeps numbers unique when the tracks were erased
    method: str = ""
    thumbnail_ranks: dict[int, float] = {}

    @property
    def position(self) -> Position:
        return self.stamp.position if self.stamp else Position(0, 0)


class OpenTrack(Struct):
    latest: PathPoint
    unreported: list[PathPoint]
    reported_s: float
    identity: int | None = None
    forgotten: bool = False


class Linked(Struct):
    """The linker's place in one camera, and who is in its view."""

    stamp: Stamp | None = None  # of the last message used
    online: bool = False
    ended: bool = False
    cause: str = ""
    delay_s: float | None = None  # from capture to events, for a live camera
    interval_s: float = 0.0  # between analysed frames, lately
    analysed_s: float = 0.0  # capture time of the latest
    dropped: int = 0  # published frames that yielded nothing
    tracks: dict[int, OpenTrack] = {}

    def count(self, kind: Kind, stamp: Stamp, now_s: float) -> None:
        if kind == "dropped":
            self.dropped += 1
        elif kind in ("seen", "still"):
            if self.online and self.analysed_s:
                weight = 0.2 if self.interval_s else 1.0
                self.interval_s += weight * (stamp.time_s - self.analysed_s - self.interval_s)
            self.analysed_s, self.delay_s = stamp.time_s, now_s - stamp.time_s if stamp.live else None
        else:
            self.interval_s, self.analysed_s, self.delay_s = 0.0, 0.0, None

    def finished(self, camera: Camera) -> bool:
        return self.ended and self.stamp is not None and self.stamp.epoch >= camera.epoch


class FileOffer(NamedTuple):
    name: str
    fingerprint: str
    duration_s: float | None
    rate_hz: float
    start_s: float | None  # Unix time, if the user gave one
    offset_s: float = 0.0  # after the common start


def read_cameras(site: Site) -> dict[str, Camera]:
    return {name: decode(stored, Camera) for name, stored in site.redis.hash(site.keys.cameras).items()}


def read_tracked(site: Site, camera: str) -> Tracked:
    stored = site.redis("HGET", site.keys.tracked, camera)
    return decode(stored, Tracked) if stored else Tracked()


def read_linked(site: Site) -> dict[str, Linked]:
    return {name: decode(stored, Linked) for name, stored in site.redis.hash(site.keys.linked).items()}


def unfinished_files(cameras: Iterable[Camera], linked: dict[str, Linked]) -> list[Camera]:
    return [one for one in cameras if not one.live and not linked.get(one.name, Linked()).finished(one)]


def has_decoder(site: Site, camera: str) -> bool:
    return bool(site.redis("EXISTS", site.keys.camera_lease(camera)))


def is_finished(site: Site, camera: str, fingerprint: str) -> bool:
    return bool(site.redis("HEXISTS", site.keys.finished, Camera(camera, 0, False, 0, fingerprint).recording))


def register_files(site: Site, offers: Sequence[FileOffer]) -> dict[str, Camera]:
    """All at once, so that none can run ahead of another. A file that is under way keeps its place."""

    def plan(known: dict[str, Camera]) -> list[Camera]:
        linked = read_linked(site)
        running = unfinished_files(known.values(), linked)
        resumed = {(camera.name, camera.fingerprint) for camera in running}
        given = [offer.start_s for offer in offers if offer.start_s is not None]
        common_s = min(given) if given else _common_start(site, running, linked)
        after_event, planned = last_event_id(site), []
        for name, fingerprint, duration_s, rate_hz, start_s, offset_s in offers:
            if (name, fingerprint) not in resumed:
                if has_decoder(site, name):
                    raise Unavailable(f"{name}: another decoder is using this name. Give NAME=SOURCE.")
                start_s = common_s + offset_s if start_s is None else start_s
                epoch = _next_epoch(known, name)
                planned.append(
                    Camera(name, epoch, False, start_s, fingerprint, duration_s, rate_hz, after_event)
                )
        return planned

    return _register(site, plan)


def register_live(site: Site, name: str) -> Camera:
    return _register(site, lambda known: [Camera(name, _next_epoch(known, name), live=True)])[name]


def remove_camera(site: Site, name: str) -> None:
    """End its tracks and release the watermark. What it saw stays in the gallery."""

    def plan(known: dict[str, Camera]) -> list[Camera]:
        if name not in known:
            raise NotFound(f"site {site.name} has no camera called {name}.")
        if has_decoder(site, name):
            raise ReidstreamError(f"{name}: stop its decoder first, or take it out of the site's file.")
        return [Camera(name, _next_epoch(known, name), live=True, removed=True)]

    _register(site, plan)
    site.frames_redis("DEL", site.keys.preview(name))


class Progress:
    """A decoder's view of how far the linker has come with its camera."""

    def __init__(self, site: Site, camera: Camera) -> None:
        self._redis, self._stream, self._epoch = site.redis, site.keys.progress(camera.name), camera.epoch
        self._seen = b"0"
        self.seq = 0

    def refresh(self, *, wait: bool) -> None:
        blocking = ("BLOCK", BLOCK_MS) if wait else ()
        for entry in entries_of(self._redis("XREAD", *blocking, "STREAMS", self._stream, self._seen)):
            self._seen, position = entry.id, entry.message(Position)
            self.seq = position.seq if position.epoch == self._epoch else 0


def _register(site: Site, plan: Callable[[dict[str, Camera]], list[Camera]]) -> dict[str, Camera]:
    while True:
        registrations = site.redis("HGET", site.keys.meta, "registrations") or 0
        known = read_cameras(site)
        commands: list[Command] = []
        for camera in plan(known):
            known[camera.name] = camera
            commands.append(("HSET", site.keys.cameras, camera.name, encode(camera)))
            if camera.removed:
                stamp = Stamp(camera.name, camera.epoch, 1, True, site.now_s(), 0, (0, 0))
                commands += append(
                    site, site.keys.detections, Result(stamp=stamp, kind="end", cause="removed")
                )
        if site.redis.script(_UNLESS_CHANGED, [site.keys.meta], registrations, pack_commands(commands)):
            return known


def _next_epoch(known: dict[str, Camera], name: str) -> int:
    return known[name].epoch + 1 if name in known else 1


def _common_start(site: Site, running: list[Camera], linked: dict[str, Linked]) -> float:
    """A whole second, so that the linker's ticks fall alike whenever the files are run."""
    reached_s = max((state.stamp.time_s for state in linked.values() if state.stamp), default=0.0)
    if running:
        return math.ceil(max(reached_s, min(camera.start_s for camera in running)))
    if any(state.online for state in linked.values()):  # live cameras: the file plays beside them
        return math.ceil(site.now_s())
    return math.ceil(max(site.now_s(), reached_s + PAUSE_BETWEEN_FILES_S))
