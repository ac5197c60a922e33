"""Compare appearances: take out each camera's light, project, and weigh by what the site has learned."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from reidstream.arrays import Floats, unit_length
from reidstream.linking import crowd
from reidstream.linking.calibration import Calibration
from reidstream.linking.learned import APPEARANCE, DAMPING, Learned
from reidstream.linking.likeness import Levels, Likeness, Looks, log_odds, reliability, widened
from reidstream.linking.records import TrackKey, Visit
from reidstream.linking.views import facing, summary
from reidstream.linking.whitening import damp

# Where the site starts from when the embedder comes without a calibration.
UNCALIBRATED = Levels((0.45, 0.6), (0.0, 0.0), 0.18, 0.16)
_MOST_POINTS = 8192


def prior_levels(calibration: Calibration | None) -> Levels:
    if calibration is None:
        return UNCALIBRATED
    across = calibration.same_mean
    same = across, calibration.same_camera_mean or across + 0.3 * (1 - across)
    return Levels(same, (0, 0), calibration.same_deviation, calibration.different_deviation)


class Comparison:
    def __init__(self, calibration: Calibration | None, learned: Mapping[str, bytes]) -> None:
        saved = Learned(learned)
        self.calibration = calibration
        prior = prior_levels(calibration)
        self.levels = saved.read_one("levels", Levels) or replace(
            prior, same_deviation=widened(prior.same_deviation, 0)
        )
        # By camera; the whole site's is under no name.
        self.means: dict[tuple[str, ...], Floats] = dict(saved.read(APPEARANCE, np.ndarray))
        self.prior_mean = np.array(calibration.mean if calibration else 0, np.float32)
        projection = calibration.projection if calibration else None
        self._projection = np.array(projection, np.float32) if projection else None
        self._damping: Floats | None = None
        self._crowd: Floats = np.zeros((0, 0))
        # Each with the vectors and the camera's mean that it was made from.
        self._points: dict[TrackKey, tuple[Floats, Floats, tuple[Floats, float]]] = {}
        self.set_damping(saved.read_one(DAMPING, np.ndarray))

    def centre(self, vectors: Floats, camera: str | None) -> Floats:
        """(N, D) to (N, E) unit rows, whose dot products are similarities."""
        offsets = self.offsets(vectors, camera)
        return unit_length(offsets if self._damping is None else damp(offsets, self._damping))

    def log_odds(self, similarities: Floats) -> Floats:
        """How much likelier each similarity is for one person than for two, as a natural logarithm."""
        same = self.levels.same[0] * reliability(np.array(2.0))
        return log_odds(similarities, same, np.array(self.levels.different[0]), self.levels)

    @property
    def slope(self) -> float:
        """Roughly, log odds per unit of cosine."""
        return 2 / self.levels.different_deviation

    def set_damping(self, damping: Floats | None) -> None:
        self._damping = None if damping is None else damping.astype(np.float32)
        self._points.clear()

    def offsets(self, vectors: Floats, camera: str | None) -> Floats:
        """(..., D) to (..., E), less the camera's light and in the embedder's own metric."""
        offsets = vectors.astype(np.float32) - self._mean(camera)
        return offsets if self._projection is None else offsets @ self._projection

    def set_crowd(self, visits: Iterable[Visit]) -> None:
        """One visit each of the site's people, to tell a common look from a rare one."""
        self._crowd = self.points([visit for visit in visits if visit.weights])[0]

    def points(self, visits: Sequence[Visit]) -> tuple[Floats, Floats]:
        """Each visit's centred mean (N, E) and its reliability (N,): zeros for one without vectors."""
        found = [self._point(visit) for visit in visits]
        nothing = np.zeros(max((len(point) for point, _ in found), default=0), np.float32)
        points = np.array([point if len(point) else nothing for point, _ in found])
        return points, reliability(np.array([crops for _, crops in found], np.float32))

    def looks(self, visits: Sequence[Visit], usual_crowding: float | None) -> tuple[Looks, float | None]:
        """Also returns the usual crowding: these visits' own, if none is given."""
        points, reliabilities = self.points(visits)
        facings = np.array([facing(visit) for visit in visits])
        if (crowding := crowd.crowding(points, self._crowd)) is None:
            return Looks(points, reliabilities, np.zeros(len(visits), np.float32), facings), None
        crowding /= np.sqrt(np.maximum(reliabilities, 0.01))
        usual = float(crowding.mean()) if usual_crowding is None else usual_crowding
        return Looks(
            points, reliabilities, crowd.commonness(crowding - usual, len(self._crowd)), facings
        ), usual

    def likeness(self, visits: Sequence[Visit]) -> Likeness:
        looks, _ = self.looks(visits, self.levels.crowding)
        return Likeness(looks, [visit.camera for visit in visits], self.levels)

    def release(self, visit: Visit) -> None:
        """Keep nothing of a visit that has gone."""
        self._points.pop(visit.key, None)
        self._crowd = self._crowd[:0].copy()

    def _point(self, visit: Visit) -> tuple[Floats, float]:
        if not visit.weights:
            return np.zeros(0, np.float32), 0.0
        light, kept = self._mean(visit.camera), self._points.get(visit.key)
        if kept is None or kept[0] is not visit.vectors or kept[1] is not light:
            if len(self._points) > _MOST_POINTS:
                self._points.clear()
            mean, crops = summary(visit)
            kept = self._points[visit.key] = visit.vectors, light, (self.centre(mean, visit.camera), crops)
        return kept[2]

    def _mean(self, camera: str | None) -> Floats:
        found = None if camera is None else self.means.get((camera,))
        return self.means.get((), self.prior_mean) if found is None else found
