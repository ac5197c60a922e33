"""From cosines to odds."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from reidstream.arrays import Floats, Ints, Mask

CROP_NOISE = 0.15  # the share of one crop's centred vector that averaging over its visit removes
FACING = 0.08  # one person is so much more alike from the same side, and less from the opposite
HIGHEST = 0.92  # no two visits are expected to be more alike
NARROWEST = 0.12  # however alike the links so far, the next view of a person may be a poor one
UNSURE = 0.17  # how far a new site's cosine for one person may be from the calibration's
# The shapes of the two cases, in the site's own deviations. Fitted by log loss on eight streams and sites.
CORE = 0.78  # the width of the strangers' bell
DIFFERENT_TAIL = 1.3  # where it turns into the exponential tail of lookalikes
SAME_TAIL = 1.15  # and one person's into that of poor views


class Levels(Struct, frozen=True):
    """The usual cosines of two single crops. Of each pair of means, the first is across cameras."""

    same: tuple[float, float]
    different: tuple[float, float]
    same_deviation: float
    different_deviation: float
    crowding: float | None = None  # of the average visit
    same_by_pair: dict[str, dict[str, float]] = {}  # by both cameras, either way round


class Looks(NamedTuple):
    """Of N visits. One without vectors has zeros."""

    points: Floats  # (N, E) centred, of unit length
    reliabilities: Floats  # (N,)
    commonness: Floats  # (N,)
    facings: Floats  # (N, 2) the mean direction of the poses; zero if unknown


def reliability(crops: Floats) -> Floats:
    """By how much the mean of so many crops raises a cosine above that of single ones."""
    return crops / (crops * (1 - CROP_NOISE) + CROP_NOISE)


def widened(same_deviation: float, links: float) -> float:
    """Until a site has many links, it is unsure how alike its cameras make one person look."""
    return math.hypot(max(same_deviation, NARROWEST), UNSURE / math.sqrt(1 + links / 10))


def log_odds(cosines: Floats, same: Floats, different: Floats, levels: Levels) -> Floats:
    """Given what each cosine should be for one person, and for two.

    Both cases are bells with exponential tails, so that no one cosine is ever overwhelming.
    """
    apart = np.maximum(same - different, 0.05)
    # Averaging leaves fewer directions in which strangers differ, so their cosines spread wider.
    gain = apart / max(levels.same[0] - levels.different[0], 0.05)
    deviation = CORE * levels.different_deviation * np.sqrt(np.minimum(np.maximum(gain, 0.3), 2))
    # One person's cosines bunch up as they near one.
    spread = levels.same_deviation * ((1 - np.minimum(same * same, HIGHEST**2)) / 0.6) ** 0.65
    above = np.maximum((cosines - different) / deviation, 0)
    below = np.maximum((different + apart - cosines) / spread, 0)
    odds: Floats = _tailed(above, DIFFERENT_TAIL) - _tailed(below, SAME_TAIL) + np.log(deviation / spread)
    return odds


def _tailed(deviations: Floats, knee: float) -> Floats:
    inner = np.minimum(deviations, knee)
    return inner * (deviations - inner / 2)


def numbered(cameras: Sequence[str]) -> tuple[dict[str, int], Ints]:
    """A number for each camera, and the cameras as numbers."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(cameras))}
    return numbers, np.array([numbers[name] for name in cameras])


class Likeness:
    """Of N visits, each to those before it."""

    def __init__(self, looks: Looks, cameras: Sequence[str], levels: Levels) -> None:
        self._levels, self._weights = levels, looks.reliabilities
        numbers, rows = numbered(cameras)
        usual = np.empty((2, len(numbers), len(numbers)), np.float32)
        usual[0], usual[1] = levels.same[0], levels.different[0]
        for name, number in numbers.items():
            usual[:, number, number] = levels.same[1], levels.different[1]
            for other, level in levels.same_by_pair.get(name, {}).items():
                if other in numbers:
                    usual[0, number, numbers[other]] = level
        roots, places = np.sqrt(looks.reliabilities), np.arange(len(rows))
        expected = usual[:, rows[:, None], rows] + (looks.commonness[:, None] + looks.commonness)
        expected[0] += FACING * (looks.facings @ looks.facings.T)
        # The cosine of each two visits, then what it should be for one person and for two.
        self._cosines = np.empty((3, len(rows), len(rows)), np.float32)
        self._cosines[0] = looks.points @ looks.points.T
        self._cosines[1:] = np.minimum(expected * (roots[:, None] * roots), HIGHEST)
        self._cosines *= places[:, None] < places

    def between(self, earlier: Ints | int, later: Ints) -> Floats:
        """The evidence that each pair of visits, given by their places, shows one person."""
        cosines, same, different = self._cosines[:, earlier, later]
        described: Mask = self._weights[earlier] * self._weights[later] > 0
        return log_odds(cosines, same, different, self._levels) * described

    def within(self, members: Floats) -> Floats:
        """For (G, N) groups, the evidence that each member is the person in the mean of those before."""
        weights = members * self._weights
        products = weights @ self._cosines
        growth = weights * (2 * products[:2] + weights)
        lengths = np.sqrt(np.maximum(growth.cumsum(2) - growth, 0))  # of each sum so far: found, and expected
        counted = (weights > 0) & (lengths[1] > 0.03)
        (cosines, same, different), (length, usual) = products[:, counted], lengths[:, counted] + 1e-6
        found = np.zeros(members.shape, np.float32)
        found[counted] = log_odds(cosines / length, same / usual, different / length, self._levels)
        return found
