"""Compare appearances: take out each camera's light, then turn cosines into odds."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct

from reidstream.arrays import Floats, unit_length
from reidstream.linking.calibration import Calibration
from reidstream.linking.learned import APPEARANCE, Learned
from reidstream.linking.records import TrackKey, Visit
from reidstream.linking.views import summary

CROP_NOISE = 0.25  # the share of one crop's centred vector that averaging over its visit removes
KNEE0 = 1.0
KNEE1 = 1.5
TEMPER = 1.0
GROW = 0.5
_MOST_POINTS = 8192


class Levels(Struct, frozen=True):
    """The usual cosines of two single crops: from two cameras, and from one."""

    same: tuple[float, float]
    different: tuple[float, float]
    same_deviation: float
    different_deviation: float
    tail: float
    same_by_pair: dict[str, dict[str, float]] = {}  # where two cameras' own links say otherwise; both ways


def prior_levels(calibration: Calibration | None) -> Levels:
    if calibration is None:
        return Levels((0.45, 0.6), (0.0, 0.0), 0.18, 0.16, 2.0)
    across = calibration.same_mean
    within = calibration.same_camera_mean or across + 0.3 * (1 - across)
    return Levels(
        (across, within),
        (0.0, 0.0),
        calibration.same_deviation,
        calibration.different_deviation,
        calibration.tail,
    )


class Comparison:
    def __init__(self, calibration: Calibration | None, learned: Mapping[str, bytes]) -> None:
        saved = Learned(learned)
        self.calibration = calibration
        self.levels = saved.read_one("levels", Levels) or prior_levels(calibration)
        # By camera; the whole site's is under no name.
        self.means: dict[tuple[str, ...], Floats] = dict(saved.read(APPEARANCE, np.ndarray))
        self.prior_mean = np.array(calibration.mean if calibration else 0, np.float32)
        projection = calibration.projection if calibration else None
        self._projection = np.array(projection, np.float32) if projection else None
        self._points: dict[TrackKey, tuple[Floats, Floats, tuple[Floats, float]]] = {}

    def centre(self, vectors: Floats, camera: str | None) -> Floats:
        """(N, D) to (N, E) unit rows, whose dot products are similarities."""
        return self._project(vectors.astype(np.float32) - self._mean(camera))

    def log_odds(self, similarities: Floats) -> Floats:
        """How much likelier each similarity is for one person than for two, as a natural logarithm."""
        expected = self.levels.same[0] * reliability(np.float32(2))
        return log_odds(similarities, expected, self.levels.different[0], self.levels)

    @property
    def slope(self) -> float:
        """Roughly, log odds per unit of cosine."""
        return self.levels.tail / self.levels.different_deviation + KNEE1 / self.levels.same_deviation

    def points(self, visits: Sequence[Visit]) -> tuple[Floats, Floats]:
        """Each visit's centred mean (N, E) and its reliability (N,): zeros for one without vectors."""
        found = [self._point(visit) for visit in visits]
        width = max((len(point) for point, _ in found), default=0)
        points = np.array([point if len(point) else np.zeros(width, np.float32) for point, _ in found])
        return points, reliability(np.array([crops for _, crops in found], np.float32))

    def likeness(self, visits: Sequence[Visit]) -> "Likeness":
        return Likeness(*self.points(visits), [visit.camera for visit in visits], self.levels)

    def _point(self, visit: Visit) -> tuple[Floats, float]:
        if not visit.weights:
            return np.zeros(0, np.float32), 0.0
        light, kept = self._mean(visit.camera), self._points.get(visit.key)
        if kept is None or kept[0] is not visit.vectors or kept[1] is not light:
            if len(self._points) > _MOST_POINTS:
                self.clear_cache()
            mean, crops = summary(visit)
            kept = self._points[visit.key] = visit.vectors, light, (self._project(mean - light), crops)
        return kept[2]

    def clear_cache(self) -> None:
        self._points.clear()

    def _mean(self, camera: str | None) -> Floats:
        found = None if camera is None else self.means.get((camera,))
        return self.means.get((), self.prior_mean) if found is None else found

    def _project(self, offsets: Floats) -> Floats:
        return unit_length(offsets if self._projection is None else offsets @ self._projection)


def same_camera(visits: Sequence[Visit]) -> np.ndarray:
    numbers: dict[str, int] = {}
    cameras = np.array([numbers.setdefault(visit.camera, len(numbers)) for visit in visits])
    return cameras[:, None] == cameras


def reliability(crops: Floats) -> Floats:
    """By how much the mean of so many crops raises a cosine above that of single ones."""
    return crops / (crops * (1 - CROP_NOISE) + CROP_NOISE)


def log_odds(cosines: Floats, same: Floats | float, different: Floats | float, levels: Levels) -> Floats:
    """Both cases are bells with exponential tails, so that no one cosine is ever overwhelming."""
    same = np.maximum(same, np.add(different, 0.05))
    gain = np.clip((same - different) / max(levels.same[0] - levels.different[0], 0.05), 0.3, 2)
    deviation = levels.different_deviation * gain**GROW
    above = np.maximum((cosines - different) / deviation, 0)
    below = np.maximum((same - cosines) / levels.same_deviation, 0)
    odds: Floats = (
        _tailed(above, KNEE0 * levels.tail)
        - _tailed(below, KNEE1)
        + np.log(deviation / levels.same_deviation)
    )
    return TEMPER * odds


def _tailed(deviations: Floats, knee: float) -> Floats:
    inner = np.minimum(deviations, knee)
    return inner * (deviations - inner / 2)


class Likeness:
    """Of N visits in time order."""

    def __init__(self, points: Floats, reliabilities: Floats, cameras: Sequence[str], levels: Levels) -> None:
        self._levels, self._weights = levels, reliabilities
        numbers = {name: number for number, name in enumerate(dict.fromkeys(cameras))}
        usual = np.empty((2, len(numbers), len(numbers)), np.float32)
        usual[0], usual[1] = levels.same[0], levels.different[0]
        for name, number in numbers.items():
            usual[:, number, number] = levels.same[1], levels.different[1]
            for other, level in levels.same_by_pair.get(name, {}).items():
                if other in numbers:
                    usual[0, number, numbers[other]] = level
        rows = np.array([numbers[name] for name in cameras])
        roots = np.sqrt(reliabilities)
        # The cosine of each two visits, then what it should be for one person and for two.
        cosines = np.empty((3, len(rows), len(rows)), np.float32)
        cosines[0] = points @ points.T
        cosines[1:] = np.minimum(usual[:, rows[:, None], rows] * (roots[:, None] * roots), 0.92)
        self._earlier = cosines * (np.arange(len(rows))[:, None] < np.arange(len(rows)))

    def to_first(self) -> Floats:
        """(N - 1,) the evidence that each other visit is the first one's person."""
        described = self._weights[0] * self._weights[1:] > 0
        cosines, same, different = self._earlier[:, 0, 1:]
        return log_odds(cosines, same, different, self._levels) * described

    def log_odds(self, members: Floats) -> Floats:
        """For (G, N) groups, the evidence that each member is the same person as the members before it."""
        weights = members * self._weights
        products = weights @ self._earlier
        growth = weights * (2 * products[:2] + weights)
        lengths = np.sqrt(np.maximum(growth.cumsum(2) - growth, 0))
        counted = (weights > 0) & (lengths[1] > 0.03)
        products, lengths = products[:, counted], lengths[:, counted] + 1e-6
        found = np.zeros(members.shape, np.float32)
        found[counted] = log_odds(
            products[0] / lengths[0], products[1] / lengths[1], products[2] / lengths[0], self._levels
        )
        return found
