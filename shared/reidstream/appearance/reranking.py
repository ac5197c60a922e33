"""Better rankings from the gallery's own neighbourhoods. Rows are unit vectors; higher scores rank first."""

from typing import Any

import numpy as np

from reidstream.arrays import Floats, Ints, unit_length

CHUNK = 512  # rows of similarities held at once


def expand_queries(query: Floats, gallery: Floats, neighbours: int = 5) -> Floats:
    """(Q, D): each query joined by its nearest gallery rows, the nearer the more (Radenović et al. 2018)."""
    rows, similarities, _ = _nearest(query, gallery, neighbours)
    return unit_length(query + np.einsum("qk,qkd->qd", similarities.clip(0) ** 3, gallery[rows]))


def rerank(query: Floats, gallery: Floats, k1: int = 20, k2: int = 6, original_share: float = 0.3) -> Floats:
    """(Q, G) scores in [0, 1] by k-reciprocal encoding (Zhong et al. 2017): one minus its distance."""
    from scipy.sparse import csr_array, diags_array

    if not len(query) or not len(gallery):
        return np.zeros((len(query), len(gallery)), np.float32)
    vectors = np.concatenate([query, gallery]).astype(np.float32)
    ranks, _, least = _nearest(vectors, vectors, k1 + 1)
    span = np.maximum(1 - least, 1e-6)  # distances are scaled by each row's greatest

    def first(count: int) -> Any:
        columns = ranks[:, :count]
        starts = np.arange(len(vectors) + 1) * columns.shape[1]
        return csr_array((np.ones(columns.size, np.float32), columns.flatten(), starts), (len(vectors),) * 2)

    # Mutual neighbours, joined by each one's closer circle if two thirds of it are among them already.
    mutual, close = (first(k + 1).multiply(first(k + 1).T) for k in (k1, round(k1 / 2)))
    shared = (mutual @ close.T).multiply(mutual).tocsr()
    shared.data = (3 * shared.data > 2 * close.sum(axis=1)[shared.indices]).astype(np.float32)
    codes = (mutual + shared @ close).tocsr()
    for row, vector in enumerate(vectors):
        members = slice(*codes.indptr[row : row + 2])
        weights = np.exp((vectors[codes.indices[members]] @ vector - 1) / span[row])
        codes.data[members] = weights / weights.sum()
    codes = (diags_array(1 / first(k2).sum(axis=1)) @ first(k2) @ codes).tocsr()

    gallery_codes = codes[len(query) :].tocsc()
    scores = 1 - (1 - vectors[: len(query)] @ vectors[len(query) :].T) / span[: len(query), None]
    scores *= original_share
    for row in range(len(query)):
        members = slice(*codes.indptr[row : row + 2])
        met = gallery_codes[:, codes.indices[members]]
        smaller = np.minimum(met.data, np.repeat(codes.data[members], np.diff(met.indptr)))
        overlap = np.bincount(met.indices, smaller, len(gallery))
        scores[row] += (1 - original_share) * overlap / (2 - overlap)
    return np.asarray(scores)


def _nearest(query: Floats, gallery: Floats, count: int) -> tuple[Ints, Floats, Floats]:
    """The nearest rows and their similarities, best first, (Q, count); and the least similarity, (Q,)."""
    count, found = min(count, len(gallery)), []
    for start in range(0, len(query), CHUNK):
        similarities = query[start : start + CHUNK] @ gallery.T
        rows = np.argpartition(similarities, -count)[:, -count:]
        rows = np.take_along_axis(
            rows, np.argsort(-np.take_along_axis(similarities, rows, 1), stable=True), 1
        )
        found.append((rows, np.take_along_axis(similarities, rows, 1), similarities.min(axis=1)))
    rows, similarities, least = (np.concatenate(part) for part in zip(*found, strict=True))
    return rows, similarities, least
