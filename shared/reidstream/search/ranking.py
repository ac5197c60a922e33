"""From the index's rows to people in order, each with a probability."""

from typing import NamedTuple, Self

import numpy as np

from reidstream.arrays import Floats, Ints, Mask
from reidstream.linking.comparison import Comparison
from reidstream.linking.records import TrackKey, Visit
from reidstream.linking.views import summary
from reidstream.scope import Scope
from reidstream.search.description import Description
from reidstream.search.index import Index

SHORTLIST = 400  # visits
UNLISTED = 30
LIKELY_TERM = 0.35


class Query(NamedTuple):
    mean: Floats  # (D,)
    crops: float
    camera: str | None = None
    identity: int | None = None  # of the track that asks

    @classmethod
    def of_crops(cls, vectors: Floats) -> Self:
        return cls(vectors.mean(axis=0), len(vectors))

    @classmethod
    def of_visit(cls, visit: Visit) -> Self:
        return cls(*summary(visit), visit.camera, visit.identity)


class Ranked(NamedTuple):
    identity: int
    track: TrackKey  # the visit that fits best
    probability: float
    is_match: bool


def rank_by_likeness(
    index: Index, comparison: Comparison, query: Query, scope: Scope, limit: int, rerank: bool
) -> list[Ranked]:
    similarities = index.points @ comparison.centre(query.mean[None], query.camera)[0]
    rows = _best_of_each(index, similarities, index.within(scope))[:limit]
    odds = np.exp(comparison.log_odds(similarities[rows])) / (len(index) + UNLISTED)
    return [_ranked(index, row, p, p >= 0.5) for row, p in zip(rows, odds / (1 + odds), strict=True)]


def rank_by_description(index: Index, description: Description, scope: Scope, limit: int) -> list[Ranked]:
    chances = description.chances(index.traits)
    whole = chances.prod(axis=0)
    rows = _best_of_each(index, whole, index.within(scope))[:limit]
    return [_ranked(index, row, whole[row], chances[:, row].min() >= LIKELY_TERM) for row in rows]


def _best_of_each(index: Index, scores: Floats, allowed: Mask) -> Ints:
    """The best row of each identity among the best rows of all, in order."""
    rows = np.flatnonzero(allowed)
    if len(rows) > SHORTLIST:
        rows = rows[np.argpartition(-scores[rows], SHORTLIST)[:SHORTLIST]]
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    return rows[np.sort(np.unique(index.identities[rows], return_index=True)[1])]


def _ranked(index: Index, row: int, probability: float, is_match: bool) -> Ranked:
    return Ranked(int(index.identities[row]), index.track(row), float(probability), bool(is_match))
