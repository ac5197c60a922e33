"""From the index's rows to people in order, each with a probability."""

from typing import NamedTuple, Self

import numpy as np

from reidstream.appearance.reranking import rerank as by_neighbours
from reidstream.arrays import Floats, Ints, Mask
from reidstream.linking.comparison import Comparison
from reidstream.linking.likeness import Levels
from reidstream.linking.records import TrackKey, Visit
from reidstream.linking.views import summary
from reidstream.scope import Scope
from reidstream.search.description import Description
from reidstream.search.index import Index

SHORTLIST = 400  # visits
RERANKED = 120  # visits
# A person has few visits, so circles are small; by themselves they rank worse than likeness does.
NEIGHBOURS, NEIGHBOURS_SHARE = (8, 2), 0.05
# "Somebody else" weighs as much as the whole gallery and this many more, or a small one would match anybody.
UNLISTED = 30
# Look-alikes come in clusters, so the closest stranger is closer than the odds of one pair suggest.
CAUTION = 2.0
# The odds against a person being stored under one identity more.
AGAINST_ANOTHER_PIECE = 5.0
LIKELY = 0.5
RUNNERS_UP = slice(2, 22)
TAIL_WIDENING = 1.4  # twenty scores measure a tail only roughly


class Query(NamedTuple):
    mean: Floats  # (D,)
    visit: Visit | None = None  # if a stored track asks

    @classmethod
    def of_visit(cls, visit: Visit) -> Self:
        return cls(summary(visit)[0], visit)


class Ranked(NamedTuple):
    identity: int
    track: TrackKey  # the visit that fits best
    probability: float
    is_match: bool


class Shortlist:
    """The P people who have the best visits, and all of their visits that are allowed."""

    def __init__(self, index: Index, scores: Floats, allowed: Mask) -> None:
        self._index, rows = index, np.flatnonzero(allowed)
        identities = index.identities[rows]
        if len(rows) > SHORTLIST:
            best = np.argpartition(scores[rows], -SHORTLIST)[-SHORTLIST:]
            rows = rows[np.isin(identities, identities[best])]
        self.rows = rows[np.lexsort((-scores[rows], index.identities[rows]))]
        self.identities, self.starts, self._counts = np.unique(
            index.identities[self.rows], return_index=True, return_counts=True
        )
        self.best_rows = self.rows[self.starts]
        self.population = _count_distinct(identities)

    def means(self, column: Floats) -> Floats:
        """(N, X) by row of the index to (P, X)."""
        means: Floats = np.add.reduceat(column[self.rows], self.starts) / self._counts[:, None]
        return means

    def ranked(self, scores: Floats, probabilities: Floats, matches: Mask, limit: int) -> list[Ranked]:
        """Matches first, and otherwise by score."""
        return [
            Ranked(
                int(self.identities[at]),
                self._index.track(self.best_rows[at]),
                float(probabilities[at]),
                bool(matches[at]),
            )
            for at in np.lexsort((-scores, ~matches))[:limit]
        ]


def rank_by_likeness(
    index: Index, comparison: Comparison, query: Query, scope: Scope, limit: int, rerank: bool
) -> list[Ranked]:
    visit, allowed = query.visit, index.within(scope)
    point = comparison.centre(query.mean[None], visit.camera if visit else None)[0]
    if visit:  # whoever its camera saw at the same time is somebody else
        beside = index.identities[index.within(Scope(frozenset([visit.camera]), visit.start_s, visit.end_s))]
        allowed &= ~np.isin(index.identities, beside[beside != visit.identity])
    if not allowed.any():
        return []
    similarities = index.points @ point
    people = Shortlist(index, similarities, allowed)
    # The best visit finds a person in a wrongly merged identity; the mean of all is the steadier.
    likeness = (similarities[people.best_rows] + people.means(similarities[:, None])[:, 0]) / 2
    log_odds = comparison.log_odds(likeness)
    if visit:
        own = people.identities == visit.identity
        likeness[own], log_odds[own] = 2, 100
    probabilities = np.maximum(
        _probabilities(log_odds, people.population), _standing_out(likeness, comparison.levels)
    )
    if rerank:
        nearest = np.argsort(-similarities[people.rows], kind="stable")[:RERANKED]
        scores = np.zeros(len(people.rows))
        scores[nearest] = by_neighbours(point[None], index.points[people.rows[nearest]], *NEIGHBOURS, 0)[0]
        likeness += NEIGHBOURS_SHARE * np.maximum.reduceat(scores, people.starts)
    return people.ranked(likeness, probabilities, probabilities >= LIKELY, limit)


def rank_by_description(index: Index, description: Description, scope: Scope, limit: int) -> list[Ranked]:
    """A match is likely to fit each part of the description."""
    if not (allowed := index.within(scope)).any():
        return []
    people = Shortlist(index, description.chances(index.traits).prod(axis=0), allowed)
    chances = description.chances((index.traits[people.best_rows] + people.means(index.traits)) / 2)
    whole = chances.prod(axis=0)
    return people.ranked(whole, whole, chances.min(axis=0) >= LIKELY, limit)


def _probabilities(log_odds: Floats, population: int) -> Floats:
    """Each person competes with "somebody else" and with all who are less alike.

    So a crowd of look-alikes gives no match, while two identities that both stand out may be one person.
    """
    order = np.argsort(-log_odds, kind="stable")
    odds = np.exp(log_odds[order].astype(np.float64).clip(-100, 100))
    rivals = CAUTION * (np.append(odds[:0:-1].cumsum()[::-1], 0) + population) + UNLISTED
    down_to_here = odds / (odds + rivals * AGAINST_ANOTHER_PIECE ** np.arange(len(odds)).clip(max=30))
    probabilities = np.empty(len(odds))
    probabilities[order] = np.maximum.accumulate(down_to_here[::-1])[::-1]
    return probabilities


def _standing_out(likeness: Floats, levels: Levels) -> Floats:
    """Probabilities by the runners-up, who show how fast strangers thin out for this query in this gallery.

    The linker's odds are capped, so in a very large gallery they would match nobody, however alike.
    """
    if len(likeness) < RUNNERS_UP.stop:
        return np.zeros(len(likeness))
    *others, last = np.sort(likeness)[::-1][RUNNERS_UP].tolist()
    scale = TAIL_WIDENING * max(float(np.mean(others)) - last, 0.005)
    # Log densities at each likeness: of all strangers together, and of the person.
    strangers = np.log(len(others) / scale) - (likeness - last) / scale
    shortfall = np.maximum(levels.same[0] - likeness, 0) / levels.same_deviation
    person = -np.log(np.sqrt(2 * np.pi) * levels.same_deviation) - shortfall**2 / 2
    probabilities: Floats = 1 / (1 + np.exp((strangers - person).clip(-50, 50)))
    return probabilities


def _count_distinct(identities: Ints) -> int:
    """Near enough, and in a tenth of the time that sorting takes."""
    seen = np.zeros(1 << 20, bool)
    seen[identities & (len(seen) - 1)] = True
    return int(np.count_nonzero(seen))
