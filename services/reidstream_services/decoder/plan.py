"""From settings to the cameras that a decoder should run."""

import zlib
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from reidstream.appearance.pose_geometry import CameraGeometry, read_geometry
from reidstream.bus.cameras import FileOffer
from reidstream.config import MAX_CAMERAS, CameraSettings, Settings
from reidstream.errors import ReidstreamError
from reidstream.video.source import Source, parse_source, probe


class CameraPlan(Struct, frozen=True):
    source: Source
    options: CameraSettings
    rate_hz: float
    frame_size: int

    def geometry(self) -> CameraGeometry | None:
        return read_geometry(Path(self.options.calibration)) if self.options.calibration else None


def plan_cameras(settings: Settings) -> dict[str, CameraPlan]:
    if len(settings.sources) + len(settings.cameras) > MAX_CAMERAS:
        raise ReidstreamError(f"a site has at most {MAX_CAMERAS} cameras.")
    listed = [(Source(name, options.source), options) for name, options in settings.cameras.items()]
    listed += [(source, CameraSettings(source.location)) for source in map(parse_source, settings.sources)]
    plans: dict[str, CameraPlan] = {}
    for source, options in listed:
        if twin := plans.get(source.name):
            raise ReidstreamError(
                f"two sources are called {source.name}: {twin.source.redacted} and {source.redacted}. "
                "Name them apart with NAME=SOURCE."
            )
        rate_hz, frame_size = options.rate_hz or settings.rate_hz, options.frame_size or settings.frame_size
        plans[source.name] = CameraPlan(source, options, rate_hz, frame_size)
    return plans


def check_plans(plans: Iterable[CameraPlan]) -> list[FileOffer]:
    """Refuse what can never work, and describe the files for their registration."""
    offers = []
    for plan in plans:
        plan.geometry()
        info, start = probe(plan.source), plan.options.start
        if not plan.source.live:
            start_s, offset_s = (
                (start.timestamp(), 0.0) if isinstance(start, datetime) else (None, start or 0.0)
            )
            offers.append(
                FileOffer(
                    plan.source.name, info.fingerprint, info.duration_s, plan.rate_hz, start_s, offset_s
                )
            )
    return offers


def in_share(name: str, share: tuple[int, int]) -> bool:
    """Share (k, n) is the kth of n, from 1. A camera stays in its share when others come and go."""
    return zlib.crc32(name.encode()) % share[1] == share[0] - 1


def already_finished(name: str, site: str) -> ReidstreamError:
    return ReidstreamError(
        f"{name}: site {site} has already finished this file, and would count its people twice. "
        "Use another --state or --site to run it again."
    )
