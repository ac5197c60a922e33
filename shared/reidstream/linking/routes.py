"""Where people go when they leave a camera, and how long it takes.

Each ordered pair of cameras has a histogram of transit times, negative where the views overlap. It is
backed by the whole site's histogram, and that by a broad prior, which also stays as a floor.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from reidstream.arrays import Floats, Ints
from reidstream.linking.learned import Learned
from reidstream.linking.records import DeclaredLink, HandOver, Origin

# Bins are even in asinh(transit / _LINEAR_S): 0.2 s wide near zero, then a tenth of the transit.
_LINEAR_S, _STEP, _ZERO, _BINS = 2.0, 0.1, 70, 190
_CENTRES = (np.arange(_BINS) - _ZERO) * _STEP
_TRANSITS_S = _LINEAR_S * np.sinh(_CENTRES)

PAIR_PRIOR = 4.0  # departures that a camera needs before its own record outweighs the site's
SITE_PRIOR = 8.0  # and the site, before its record outweighs the broad prior
SHARPENING = 6.0  # hand-overs before the narrow kernel outweighs the wide one
SHARPEST = 0.85  # the narrow kernel's greatest share
FLOOR = 0.03  # the share that keeps to the broad prior for ever
DECLARED = 4.0  # hand-overs that the user's word is worth
LONG_S = 300.0
RETURNING_PRIOR = 0.2, 15.0  # the share of arrivals who are back after long, and the visits that it is worth


def _bell(centre: Floats | float, width: float) -> Floats:
    heights: Floats = np.exp(-0.5 * ((_CENTRES - centre) / width) ** 2)
    heights /= heights.sum(-1, keepdims=True)
    return heights


def _after(heights: Floats) -> Floats:
    return np.where(_CENTRES >= 0, heights / heights[_ZERO:].sum(), 0)


_KERNELS = np.stack([_bell(_CENTRES[:, None], width).T for width in (0.1, 0.45)], axis=1).astype(np.float32)
_MIDDLING = _bell(_CENTRES[:, None], 0.25).astype(np.float32)
_A_WALK = (_TRANSITS_S > 4).astype(np.float32)
_MOST_FEEDERS = 8
_ANY_TIME = _after(np.ones(_BINS))
# Shares of those who leave a camera, by transit: to any other camera, and back to the same.
_PRIORS = (
    0.28 * _bell(2.3, 1.5) + 0.16 * _bell(0.0, 0.8) + 0.04 * _bell(-2.0, 1.5) + 0.05 * _ANY_TIME,
    0.3 * _after(_bell(0.0, 1.0)) + 0.08 * _after(_bell(3.0, 1.5)) + 0.03 * _ANY_TIME,
)
_PRIOR_SO_FAR = np.cumsum(_PRIORS[0] + _PRIORS[1]).tolist()


def _bin(transit_s: float) -> int:
    return min(max(round(math.asinh(transit_s / _LINEAR_S) / _STEP) + _ZERO, 0), _BINS - 1)


def _empty() -> Floats:
    return np.zeros(_BINS, np.float32)


class Routes:
    def __init__(self, learned: Learned, links: Iterable[DeclaredLink] = ()) -> None:
        self._learned = learned
        self._visits = Counter({camera: count for (camera,), count in learned.read("visits", int)})
        self._all_visits = self._visits.total()
        self._pairs: dict[tuple[str, str], Floats] = {}
        self._leaving: dict[str, Floats] = defaultdict(_empty)
        self._site = _empty(), _empty()
        self._arriving: dict[str, dict[str, float]] = defaultdict(dict)
        for (source, target), counts in learned.read("route", np.ndarray):
            for place in np.flatnonzero(counts).tolist():
                self._add(source, target, place, float(counts[place]))
        links = list(links)
        self._declared = {(link.target, link.source): link for link in links}  # a walk takes as long back
        self._declared |= {(link.source, link.target): link for link in links}
        self._declared_times = {pair: _declared_times(link) for pair, link in self._declared.items()}

    def count_visit(self, camera: str) -> None:
        self._visits[camera] += 1
        self._all_visits += 1
        self._learned.write(self._visits[camera], "visits", camera)

    def count(self, origins: Iterable[Origin], target: str, sign: int = 1) -> None:
        """A negative sign takes back what was counted."""
        for origin in origins:
            self._add(origin.camera, target, _bin(origin.transit_s), sign * origin.weight)
            self._learned.write(self._pairs.get((origin.camera, target)), "route", origin.camera, target)

    def _add(self, source: str, target: str, place: int, weight: float) -> None:
        counts = self._pairs.setdefault((source, target), _empty())
        for histogram in (counts, self._leaving[source], self._site[source == target]):
            histogram[place] += weight
        sources = self._arriving[target]
        sources[source] = sources.get(source, 0.0) + weight
        if sources[source] <= 0:
            del sources[source], self._pairs[source, target]

    def forbids(self, source: str, target: str, transit_s: float) -> bool:
        link = self._declared.get((source, target))
        return link is not None and link.min_s is not None and transit_s < link.min_s

    def returning_share(self) -> float:
        """Of all visits, the share by people who had been away for long."""
        share, worth = RETURNING_PRIOR
        returned = sum(float(histogram[_bin(LONG_S) :].sum()) for histogram in self._site)
        return max((returned + share * worth) / (self._all_visits + worth), 0.01)

    def rate(self, source: str, target: str, transit_s: float, own: Iterable[Origin] = ()) -> float:
        """The chance per second that someone who left `source` is next seen so long after, by `target`.

        What the arriving visit taught, its `own` origins, is left out: a link must not vouch for itself.
        """
        place, same = _bin(transit_s), source == target
        kernels, targets = _KERNELS[place], 1 if same else max(len(self._visits) - 1, 1)
        site, narrow, wide, total = float(kernels[1] @ self._site[same]), 0.0, 0.0, 0.0
        if (counts := self._pairs.get((source, target))) is not None:
            (narrow, wide), total = (kernels @ counts).tolist(), self._arriving[target][source]
        for origin in own:
            if (origin.camera == target) == same:
                near, far = (kernels[:, _bin(origin.transit_s)] * origin.weight).tolist()
                site -= far
                if origin.camera == source:
                    narrow, wide, total = narrow - near, wide - far, total - origin.weight
        prior = float(_PRIORS[same][place]) / targets
        backing = (max(site, 0) / targets + SITE_PRIOR * prior) / (self._all_visits + SITE_PRIOR)
        if transit_s < 0:  # cameras that are known to be a walk apart do not also overlap
            doubt = (1 + (self._walks(source, target) + self._walks(target, source)) / PAIR_PRIOR) ** -4
            prior, backing = prior * doubt, backing * doubt
        sharpness = SHARPEST * total / (total + SHARPENING)
        found = max(wide + (narrow - wide) * sharpness, 0) + PAIR_PRIOR * backing
        tried = self._visits[source] + PAIR_PRIOR
        if (source, target) in self._declared:
            found, tried = (
                found + DECLARED * self._declared_times[source, target].item(place),
                tried + DECLARED,
            )
        share = (1 - FLOOR) * found / tried + FLOOR * prior + 1e-12
        return share / (_STEP * math.hypot(transit_s, _LINEAR_S))

    def _walks(self, source: str, target: str) -> float:
        counts = self._pairs.get((source, target))
        return 0.0 if counts is None else float(counts @ _A_WALK)

    def log_still_away(self, source: str, away_s: float) -> float:
        """Log of the share of those who leave `source` whom no camera has seen so long after."""
        place = _bin(max(away_s, 0))
        seen = self._leaving[source][:place].sum().item() + PAIR_PRIOR * _PRIOR_SO_FAR[place]
        return math.log(max(1 - seen / (self._visits[source] + PAIR_PRIOR), 0.08))

    def newcomer_share(self, camera: str) -> float:
        """Of the camera's visits, the share that no other came before."""
        visits = self._visits[camera]
        return max((visits - sum(self._arriving[camera].values()) + 2) / (visits + 4), 0.02)

    def rough_rates(
        self, numbers: Mapping[str, int], sources: Ints, target: str, since_s: Floats, until_s: Floats
    ) -> Floats:
        """A quick `rate` for many visits in numbered cameras.

        They ended `since_s` before a visit to `target` began, and began `until_s` after it ended.
        """
        feeders = sorted((-total, name) for name, total in self._arriving[target].items() if name in numbers)
        feeders = feeders[:_MOST_FEEDERS]
        places = np.zeros(len(numbers), np.intp)
        places[[numbers[name] for _, name in feeders]] = range(1, len(feeders) + 1)
        shares = [self._pairs[name, target] / (self._visits[name] + PAIR_PRIOR) for _, name in feeders]
        table = np.array([_empty(), *shares]) @ _MIDDLING
        bins = np.clip(np.rint(np.arcsinh(since_s / _LINEAR_S) / _STEP).astype(np.intp) + _ZERO, 0, _BINS - 1)
        learned = table[places[sources], bins] / (_STEP * np.hypot(since_s, _LINEAR_S))
        apart_s = np.maximum(np.maximum(since_s, until_s), 0)
        rates: Floats = learned + np.where(sources == numbers.get(target), 0.03, 0.06 / len(numbers)) / (
            apart_s + 5
        )
        return rates

    def hand_overs(self) -> list[HandOver]:
        found = []
        for (source, target), counts in sorted(self._pairs.items()):
            total = self._arriving[target][source]
            if source != target and round(total):
                typical_s = float(_TRANSITS_S[np.searchsorted(counts.cumsum(), total / 2)])
                share = min(total / max(self._visits[source], 1), 1.0)
                found.append(HandOver(source, target, round(total), round(typical_s, 1), round(share, 3)))
        return found


def _declared_times(link: DeclaredLink) -> Floats:
    if link.typical_s is not None:
        return 0.6 * _bell(math.asinh(link.typical_s / _LINEAR_S), 0.3)
    return 0.6 * _bell(math.asinh(1.5 * link.min_s / _LINEAR_S), 0.6) if link.min_s else _PRIORS[0]


def hand_overs(learned: Mapping[str, bytes]) -> list[HandOver]:
    """The walks between cameras that a site has learned."""
    return Routes(Learned(learned)).hand_overs()
