"""The site's own cosines for one person and for two, from labels that cost nothing."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from reidstream.arrays import Floats, Mask
from reidstream.linking.comparison import Comparison, prior_levels
from reidstream.linking.likeness import Levels, numbered, widened
from reidstream.linking.records import TrackKey, Visit

# What the embedder's calibration is worth against the site's evidence.
DIFFERENT_PRIOR = 12.0  # people
SAME_PRIOR = 2.0  # pairs of cameras
SPREAD_PRIOR = 30.0  # links
PAIR_PRIOR = 10.0  # links that a pair of cameras needs before its own level outweighs the site's
LOWEST = 0.5  # of the calibrated level; any lower, and wrong links would feed on each other
MANY = 12  # identities; among fewer, two of them may well be one person

Links: TypeAlias = dict[tuple[str, ...], list[tuple[float, float]]]  # cosines and weights, by cameras


def fit_levels(comparison: Comparison, sample: Sequence[Visit], visits: Mapping[TrackKey, Visit]) -> Levels:
    """From recent visits that have vectors, and from their origins among all `visits`."""
    prior, count = prior_levels(comparison.calibration), len(sample)
    origins = [
        (row, source, origin.weight)
        for row, visit in enumerate(sample)
        for origin in visit.origins
        if (source := visits.get((origin.camera, origin.track))) and source.weights
    ]
    looks, crowding = comparison.looks([*sample, *(source for _, source, _ in origins)], None)
    points = looks.points / np.sqrt(looks.reliabilities)[:, None]  # so that cosines are those of single crops
    common = looks.commonness

    _, cameras = numbered([visit.camera for visit in sample])
    one_camera = cameras[:, None] == cameras
    cosines = points[:count] @ points[:count].T - common[:count, None] - common[:count]
    different, deviation = _fit_different(cosines, _strangers(sample, one_camera), one_camera, prior)

    links: Links = defaultdict(list)
    for other, (row, source, weight) in enumerate(origins, count):
        cosine = float(points[row] @ points[other] - common[row] - common[other])
        links[tuple(sorted({sample[row].camera, source.camera}))].append((cosine, weight))
    # Where the site's metric has narrowed the strangers' cosines, it has lowered one person's too.
    lowered = min(deviation / prior.different_deviation, 1) ** 0.5
    expected = [
        level * lowered + offset * (1 - level) for level, offset in zip(prior.same, different, strict=True)
    ]
    same, by_pair, same_deviation = _fit_same(links, expected, prior.same_deviation)
    same_deviation = widened(same_deviation, sum(weight for _, _, weight in origins))
    return Levels(same, different, same_deviation, deviation, crowding, by_pair)


def _strangers(visits: Sequence[Visit], one_camera: Mask) -> Floats:
    """(N, N) weights of the pairs that show two people. They sum to about twice the people behind them.

    Two identities that one camera saw at once are two people. Any other two are as well, but only in a crowd.
    """
    identities = [visit.identity or 0 for visit in visits]
    _, identity, counts = np.unique(identities, return_inverse=True, return_counts=True)
    starts_s, ends_s = np.array([(visit.start_s, visit.end_s) for visit in visits]).T
    first, second = np.nonzero(one_camera & (starts_s[:, None] <= ends_s) & (starts_s <= ends_s[:, None]))
    apart = np.full((len(counts), len(counts)), max(1 - MANY / len(counts), 0.0), np.float32)
    apart[identity[first], identity[second]] = 1
    np.fill_diagonal(apart, 0)
    apart /= np.outer(counts, counts) * max(np.sqrt(apart.sum()) / 2, 1)
    return apart[identity][:, identity]


def _fit_different(
    cosines: Floats, weights: Floats, one_camera: Mask, prior: Levels
) -> tuple[tuple[float, float], float]:
    means, squares = [], 2 * DIFFERENT_PRIOR * prior.different_deviation**2
    for shares in (weights * ~one_camera, weights * one_camera):
        means.append(float(np.vdot(shares, cosines) / (shares.sum() + DIFFERENT_PRIOR)))
        squares += float(np.vdot(shares, (cosines - means[-1]) ** 2))
    return (means[0], means[1]), (squares / (float(weights.sum()) + 2 * DIFFERENT_PRIOR)) ** 0.5


def _fit_same(
    links: Links, expected: list[float], deviation: float
) -> tuple[tuple[float, float], dict[str, dict[str, float]], float]:
    """The site's two means, each pair of cameras' own, and the deviation from those."""
    totals = {pair: sum(weight for _, weight in seen) for pair, seen in links.items()}
    sums = {pair: sum(cosine * weight for cosine, weight in seen) for pair, seen in links.items()}
    site = []
    for cameras, level in zip((2, 1), expected, strict=True):
        # Two cameras that see people alike must not speak for all, however many pass between them.
        shares = {pair: 1 / (total + PAIR_PRIOR) for pair, total in totals.items() if len(pair) == cameras}
        votes = sum(totals[pair] * share for pair, share in shares.items()) + SAME_PRIOR
        site.append((sum(sums[pair] * share for pair, share in shares.items()) + SAME_PRIOR * level) / votes)
    by_pair: dict[str, dict[str, float]] = defaultdict(dict)
    squares = SPREAD_PRIOR * deviation**2
    for pair, total in totals.items():
        level = (sums[pair] + PAIR_PRIOR * site[2 - len(pair)]) / (total + PAIR_PRIOR)
        level = by_pair[pair[0]][pair[-1]] = by_pair[pair[-1]][pair[0]] = max(level, LOWEST * expected[0])
        squares += sum(weight * (cosine - level) ** 2 for cosine, weight in links[pair])
    return (site[0], site[1]), dict(by_pair), (squares / (sum(totals.values()) + SPREAD_PRIOR)) ** 0.5
