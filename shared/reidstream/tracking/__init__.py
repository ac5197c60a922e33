"""Boxes in, tracks out, for one camera: arrays and seconds, with no clock and no files."""

from reidstream.appearance.pose_geometry import CameraGeometry
from reidstream.errors import ReidstreamError
from reidstream.tracking.odds import ODDS
from reidstream.tracking.published import BOTSORT, DEEPSORT, SORT
from reidstream.tracking.tracker import Tracker

__all__ = ["METHODS", "Tracker", "create_tracker"]

METHODS = {"default": ODDS, "sort": SORT, "deepsort": DEEPSORT, "botsort": BOTSORT}


def create_tracker(
    name: str = "default", saved: bytes | None = None, geometry: CameraGeometry | None = None
) -> Tracker:
    """A new tracker for one camera, or one that goes on from what `save` gave."""
    if name not in METHODS:
        raise ReidstreamError(f"there is no tracker called {name!r}. Choose one of: {', '.join(METHODS)}.")
    return Tracker(METHODS[name], saved, geometry)
