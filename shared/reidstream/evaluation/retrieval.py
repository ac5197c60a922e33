"""CMC and mean average precision, by Market-1501's rules, for single pictures and for tracklets."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from reidstream.appearance.reranking import expand_queries, rerank
from reidstream.arrays import Floats, Ints, Mask, unit_length
from reidstream.errors import ReidstreamError
from reidstream.evaluation.datasets import Dataset, Tracklet

RANKS = (1, 5, 10)

# Each takes (Q, D) and (G, D) to (Q, G) scores.
METHODS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "cosine": lambda query, gallery: query @ gallery.T,
    "expanded": lambda query, gallery: expand_queries(query, gallery) @ gallery.T,
    "reranked": rerank,
}


def rankings(
    scores: Floats, query: Sequence[Tracklet], gallery: Sequence[Tracklet]
) -> Iterator[tuple[Ints, Mask]]:
    """Per query: gallery rows, best first, and which are right. The person's own camera does not count."""
    persons = np.array([one.person for one in gallery])
    for row, asked in zip(scores, query, strict=True):
        same = persons == asked.person
        counted = np.ones(len(gallery), bool)
        counted[same] = [
            not asked.camera or gallery[match].camera != asked.camera
            for match in np.flatnonzero(same).tolist()
        ]
        order = np.argsort(-row)
        order = order[counted[order]]
        yield order, same[order]


def retrieval_figures(
    scores: Floats, query: Sequence[Tracklet], gallery: Sequence[Tracklet]
) -> dict[str, float]:
    """Percentages over the queries that have a right answer."""
    places = [np.flatnonzero(right) + 1 for _, right in rankings(scores, query, gallery) if right.any()]
    if not places:
        raise ReidstreamError("no query's identity is in the gallery on another camera")
    figures = {f"rank{rank}": np.mean([hits[0] <= rank for hits in places]) for rank in RANKS}
    figures["mAP"] = np.mean([np.mean(np.arange(1, len(hits) + 1) / hits) for hits in places])
    return {name: 100 * float(share) for name, share in figures.items()}


def score_dataset(
    dataset: Dataset, vectors: Floats, method: str = "cosine", centre: bool = False
) -> dict[str, float]:
    """`vectors` are the queries', then the gallery's. Figures are averaged over the set's splits."""
    tracklets = dataset.query + dataset.gallery
    found = []
    for people in dataset.splits or [frozenset(one.person for one in tracklets)]:
        rows = [row for row, one in enumerate(tracklets) if one.person in people]
        tested, asked = [tracklets[row] for row in rows], sum(row < len(dataset.query) for row in rows)
        units = without_camera_means(vectors[rows], tested) if centre else vectors[rows]
        found.append(
            retrieval_figures(METHODS[method](units[:asked], units[asked:]), tested[:asked], tested[asked:])
        )
    return {name: round(float(np.mean([figures[name] for figures in found])), 1) for name in found[0]}


def without_camera_means(vectors: Floats, tracklets: Sequence[Tracklet]) -> Floats:
    cameras, centred = np.array([one.camera for one in tracklets]), vectors.copy()
    for camera in np.unique(cameras):
        centred[cameras == camera] -= vectors[cameras == camera].mean(axis=0)
    return unit_length(centred)
