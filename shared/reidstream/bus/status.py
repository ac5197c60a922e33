"""How a site is doing, gathered from what its processes leave in Redis."""

from typing import Literal

from msgspec import Struct

from reidstream.bus.cameras import Camera, Linked, read_cameras, read_linked
from reidstream.bus.site import Site
from reidstream.bus.workers import CameraCounts, Report, living_workers

BUSY_POOL = 0.85


class CameraStatus(Struct):
    name: str
    live: bool
    state: Literal["waiting", "online", "offline", "finished"]
    cause: str
    rate_hz: float  # analysed frames per second of capture time
    published: int  # since its decoder started
    dropped: int  # by its decoder since it started, and for lateness ever
    in_flight: int
    delay_s: float | None  # live: from capture to events
    progress: float | None  # file: the share that is done
    people: int  # open tracks


class SiteStatus(Struct):
    site: str
    cameras: list[CameraStatus]
    workers: list[Report]
    embedders: int
    utilisation: float  # of the pool, from 0 to 1
    backlog: dict[str, int]  # messages waiting in frames, detections and tracks
    identities: int
    events: int
    dead_letters: int
    problems: list[str]


def read_status(site: Site) -> SiteStatus:
    keys, workers = (
        site.keys,
        sorted(living_workers(site).values(), key=lambda report: (report.role, report.pid)),
    )
    counts = {name: one for report in workers for name, one in report.cameras.items()}
    linked = read_linked(site)
    cameras = [
        _camera_status(camera, linked.get(name, Linked()), counts.get(name, CameraCounts()))
        for name, camera in sorted(read_cameras(site).items())
        if not camera.removed
    ]
    streams = keys.detections, keys.tracks, keys.events, keys.dead
    detections, tracks, events, dead, identities = site.redis.batch(
        [*(("XLEN", stream) for stream in streams), ("ZCARD", keys.identities)]
    )
    backlog = {"frames": site.frames_redis("XLEN", keys.frames), "detections": detections, "tracks": tracks}
    pool = [report.utilisation for report in workers if report.role == "embedder"]
    utilisation = sum(pool) / len(pool) if pool else 0.0
    problems = [
        f"no {role} is running"
        for role in ("embedder", "tracker", "linker")
        if not any(report.role == role for report in workers)
    ]
    if utilisation > BUSY_POOL and any(camera.live and camera.state == "online" for camera in cameras):
        problems.append("the embedders are at their limit: add one")
    return SiteStatus(
        site.name, cameras, workers, len(pool), utilisation, backlog, identities, events, dead, problems
    )


def _camera_status(camera: Camera, linked: Linked, counts: CameraCounts) -> CameraStatus:
    stamp = linked.stamp if linked.stamp and linked.stamp.epoch >= camera.epoch else None
    finished = not camera.live and linked.finished(camera)
    progress = None
    if finished:
        progress = 1.0
    elif camera.duration_s:
        progress = min(1.0, (stamp.time_s - camera.start_s) / camera.duration_s) if stamp else 0.0
    return CameraStatus(
        name=camera.name,
        live=camera.live,
        state="finished"
        if finished
        else "waiting"
        if not stamp
        else "online"
        if linked.online
        else "offline",
        cause=linked.cause if stamp else "",
        rate_hz=1 / linked.interval_s if linked.interval_s > 0 else 0.0,
        published=counts.published,
        dropped=counts.dropped + linked.dropped,
        in_flight=counts.in_flight,
        delay_s=linked.delay_s,
        progress=progress,
        people=len(linked.tracks),
    )
