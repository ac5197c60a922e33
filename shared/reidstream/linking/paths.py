"""Where a visit was at each whole second, so that two cameras' visits can be laid side by side."""

import math

import numpy as np

from reidstream.arrays import Floats
from reidstream.linking.records import Box, Visit

MOST_SECONDS = 180
LATEST_S = 0.55  # a sighting stands for the whole second before it, if that is no longer ago
_NOWHERE = np.zeros((0, 3))


def add_spot(visit: Visit, time_s: float, box: Box) -> None:
    second = math.floor(time_s + 1e-3) - math.floor(visit.start_s)
    if (time_s + 1e-3) % 1 < LATEST_S and (visit.path is None or visit.path[-1, 0] < second):
        left, top, right, bottom = box
        row = np.array([(second, (left + right) / 2, bottom, max(bottom - top, 1))], np.float32)
        visit.path = row if visit.path is None else np.concatenate([visit.path[1 - MOST_SECONDS :], row])


def simultaneous(one: Visit, other: Visit) -> tuple[Floats, Floats]:
    """For each of the two, (N, 3) x and y of the feet, and height, at the seconds when both were seen."""
    if one.path is None or other.path is None or one.start_s > other.end_s or other.start_s > one.end_s:
        return _NOWHERE, _NOWHERE
    seconds = one.path[:, 0] + (math.floor(one.start_s) - math.floor(other.start_s))
    places = np.minimum(other.path[:, 0].searchsorted(seconds), len(other.path) - 1)
    both = other.path[places, 0] == seconds
    return one.path[both, 1:].astype(float), other.path[places[both], 1:].astype(float)
