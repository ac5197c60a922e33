"""Fit the comparison to the site, from the latest visits: each camera's mean, and the usual cosines."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from reidstream.arrays import Floats
from reidstream.linking.comparison import Comparison, Levels, prior_levels, same_camera
from reidstream.linking.gallery import Gallery
from reidstream.linking.learned import APPEARANCE, Learned
from reidstream.linking.records import Visit, in_time
from reidstream.linking.views import summary

CAMERA_SAMPLE = 256
SITE_SAMPLE = 400
# People whom the prior is worth. With two people, an unshrunk mean would be those two.
SITE_PRIOR = 6.0
CAMERA_PRIOR = 6.0
SAME_PRIOR = 2.0
PAIR_PRIOR = 5.0
SPREAD_PRIOR = 30.0
LOWEST = 0.5
DIFFERENT_PRIOR = 4.0
CROWD = 12


class Adaptation:
    def __init__(self, comparison: Comparison, gallery: Gallery, learned: Learned) -> None:
        self._comparison, self._gallery, self._learned = comparison, gallery, learned
        self._changes = Counter(dict(learned.read("changes", int)))
        self._noted: set[str] = set()

    def note_change(self, camera: str) -> None:
        self._noted.add(camera)
        for name in ((), (camera,)):
            self._set_changes(name, self._changes[name] + 1)

    def refresh(self) -> None:
        """Refit whatever has changed by a good part of itself, so that the cost per visit stays flat."""
        noted, self._noted, gallery = sorted(self._noted), set(), self._gallery
        if noted and self._changes[()] > min(len(gallery.visits), SITE_SAMPLE) / 2:
            self._fit_site()
        for camera in noted:
            if self._changes[camera,] > min(len(gallery.by_camera[camera]), CAMERA_SAMPLE) / 3:
                self._fit_camera(camera)

    def refit(self) -> None:
        """Leave no trace of the visits that have gone."""
        self._comparison.clear_cache()
        self._fit_site()
        for camera in sorted(self._gallery.by_camera):
            self._fit_camera(camera)

    def _fit_site(self) -> None:
        cameras = [visits for visits in self._gallery.by_camera.values() if visits]
        each = max(SITE_SAMPLE // max(len(cameras), 1), 8)
        sample = sorted((visit for visits in cameras for visit in _usable(visits[-each:])), key=in_time)[
            -SITE_SAMPLE:
        ]
        comparison = self._comparison
        if comparison.calibration:
            self._fit_mean((), sample, comparison.prior_mean, SITE_PRIOR)
        else:
            self._fit_mean((), sample, comparison.prior_mean, 0.3)
        if len(sample) > 1:
            comparison.levels = self._fit_levels(sample)
            self._learned.write(comparison.levels, "levels")

    def _fit_camera(self, camera: str) -> None:
        sample = _usable(self._gallery.by_camera[camera][-CAMERA_SAMPLE:])
        prior = self._comparison.means.get((), self._comparison.prior_mean)
        self._fit_mean((camera,), sample, prior, CAMERA_PRIOR)

    def _fit_mean(self, name: tuple[str, ...], visits: Sequence[Visit], prior: Floats, worth: float) -> None:
        means = self._comparison.means
        means.pop(name, None)
        if visits:
            counts = Counter(visit.identity for visit in visits)
            shares = np.array([1 / counts[visit.identity] for visit in visits], np.float32)
            total = shares @ np.array([summary(visit)[0] for visit in visits])
            means[name] = (total + worth * prior) / (len(counts) + worth)
        self._learned.write(means.get(name), APPEARANCE, *name)
        self._set_changes(name, 0)

    def _fit_levels(self, sample: list[Visit]) -> Levels:
        prior, gallery = prior_levels(self._comparison.calibration), self._gallery
        links = [
            (row, source, origin.weight)
            for row, visit in enumerate(sample)
            for origin in visit.origins
            if (source := gallery.visits.get((origin.camera, origin.track))) and source.weights
        ]
        points, reliabilities = self._comparison.points([*sample, *(source for _, source, _ in links)])
        points = points / np.sqrt(reliabilities)[:, None]  # so that cosines are those of single crops
        ours, theirs = points[: len(sample)], points[len(sample) :]

        one_camera, weights = same_camera(sample), _strangers(sample)
        different, deviation = _fit_bell(
            (ours @ ours.T).ravel(),
            weights.ravel(),
            one_camera.ravel(),
            prior.different,
            prior.different_deviation,
            DIFFERENT_PRIOR,
        )
        seen: dict[tuple[str, ...], list[tuple[float, float]]] = defaultdict(list)
        for (row, source, weight), point in zip(links, theirs, strict=True):
            seen[tuple(sorted({sample[row].camera, source.camera}))].append(
                (float(ours[row] @ point), weight)
            )
        expected = [level + offset * (1 - level) for level, offset in zip(prior.same, different, strict=True)]
        same, by_pair, same_deviation = _fit_pairs(seen, expected, prior.same_deviation)
        return Levels(same, different, same_deviation, deviation, prior.tail, by_pair)

    def _set_changes(self, name: tuple[str, ...], count: int) -> None:
        self._changes[name] = count
        self._learned.write(count or None, "changes", *name)


def _usable(visits: Iterable[Visit]) -> list[Visit]:
    return [visit for visit in visits if visit.weights and visit.identity]


def _strangers(visits: Sequence[Visit]) -> Floats:
    """(N, N) weights of the pairs that show two people; they sum to about the number of people behind them.

    Two identities that one camera saw at once are two people. Any other two are, too, but only in a crowd.
    """
    _, identity, counts = np.unique(
        [visit.identity or 0 for visit in visits], return_inverse=True, return_counts=True
    )
    starts_s, ends_s = np.array([(visit.start_s, visit.end_s) for visit in visits]).T
    first, second = np.nonzero(
        same_camera(visits) & (starts_s[:, None] <= ends_s) & (starts_s <= ends_s[:, None])
    )
    apart = np.full((len(counts), len(counts)), max(1 - CROWD / len(counts), 0.0))
    apart[identity[first], identity[second]] = 1
    np.fill_diagonal(apart, 0)
    apart /= np.outer(counts, counts) * max(np.sqrt(apart.sum()) / 2, 1)
    return apart[identity][:, identity]


def _fit_pairs(
    seen: dict[tuple[str, ...], list[tuple[float, float]]], expected: list[float], deviation: float
) -> tuple[tuple[float, float], dict[str, dict[str, float]], float]:
    """From weighted cosines by cameras: the site's two means, each pair's, and the deviation from those."""
    totals = {pair: sum(weight for _, weight in found) for pair, found in seen.items()}
    means = {
        pair: sum(cosine * weight for cosine, weight in found) / totals[pair] for pair, found in seen.items()
    }
    site = []
    for size, level in zip((2, 1), expected, strict=True):
        # Two cameras that see people alike must not speak for all, however many pass between them.
        votes = {pair: total / (total + PAIR_PRIOR) for pair, total in totals.items() if len(pair) == size}
        site.append(
            (sum(means[pair] * votes[pair] for pair in votes) + SAME_PRIOR * level)
            / (sum(votes.values()) + SAME_PRIOR)
        )
    by_pair: dict[str, dict[str, float]] = {}
    squares = SPREAD_PRIOR * deviation**2
    for pair, total in totals.items():
        level = max(
            (total * means[pair] + PAIR_PRIOR * site[2 - len(pair)]) / (total + PAIR_PRIOR),
            LOWEST * expected[0],
        )
        by_pair.setdefault(pair[0], {})[pair[-1]] = by_pair.setdefault(pair[-1], {})[pair[0]] = level
        squares += sum(weight * (cosine - level) ** 2 for cosine, weight in seen[pair])
    return (site[0], site[1]), by_pair, (squares / (sum(totals.values()) + SPREAD_PRIOR)) ** 0.5


def _fit_bell(
    cosines: Floats,
    weights: Floats,
    one_camera: np.ndarray,
    means: tuple[float, float],
    deviation: float,
    worth: float,
) -> tuple[tuple[float, float], float]:
    """Means for two cameras and for one, and their common deviation, shrunk to a prior of this worth."""
    found, squares = [], worth * 2 * deviation**2
    for mean, chosen in zip(means, (~one_camera, one_camera), strict=True):
        values, shares = cosines[chosen], weights[chosen]
        found.append(float((shares @ values + worth * mean) / (shares.sum() + worth)))
        squares += float(shares @ (values - found[-1]) ** 2)
    return (found[0], found[1]), float(np.sqrt(squares / (weights.sum() + worth * 2)))
