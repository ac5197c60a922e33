"""Boxes in, tracks out, for one camera: arrays and seconds, with no clock and no files."""

from reidstream.errors import ReidstreamError
from reidstream.tracking.published import BOTSORT, DEEPSORT, SORT
from reidstream.tracking.tracker import Tracker

__all__ = ["METHODS", "Tracker", "create_tracker"]

METHODS = {"default": BOTSORT, "sort": SORT, "deepsort": DEEPSORT, "botsort": BOTSORT}


def create_tracker(name: str = "default", saved: bytes | None = None) -> Tracker:
    """A new tracker for one camera, or one that goes on from what `save` gave."""
    if name not in METHODS:
        raise ReidstreamError(f"there is no tracker called {name!r}. Choose one of: {', '.join(METHODS)}.")
    return Tracker(METHODS[name], saved)
