"""What tells one tracker from another."""

from collections.abc import Callable
from dataclasses import dataclass

from msgspec import Struct

from reidstream.arrays import Floats, Mask
from reidstream.observations import Detections
from reidstream.tracking.assignment import Assignment
from reidstream.tracking.kalman import BoxFilter
from reidstream.tracking.likeness import Likeness
from reidstream.tracking.table import TrackTable


class Scene(Struct, frozen=True):
    """The tracks, predicted to now, and the boxes that they compete for."""

    tracks: TrackTable
    detections: Detections
    measured: Floats  # (M, 4) the boxes in the filter's terms
    time_s: float
    step_s: float
    likeness: Likeness


@dataclass(frozen=True)
class Method:
    filter: BoxFilter
    match: Callable[[Scene], Assignment]
    confirms: Callable[[TrackTable], Mask]
    max_gap_s: float  # how long an unseen track waits for its person
    max_unconfirmed_gap_s: float = 0.0
    lowest_score: float = 0.5  # a weaker box is dropped
    start_score: float = 0.5  # a weaker box can only continue a track
    stored_vectors: int = 3
    stitches: bool = False
