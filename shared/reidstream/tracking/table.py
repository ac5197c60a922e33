"""The state of a camera's tracks: one array per field, one row per track."""

from typing import TypeVar

import numpy as np
from msgspec import Struct, structs

from reidstream.arrays import Floats, Ints, Mask, unit_length

Columns = TypeVar("Columns", bound=Struct)


class TrackTable(Struct):
    ids: Ints  # (N,) negative until confirmed
    means: Floats  # (N, 2, 4)
    covariances: Floats  # (N, 3, 4)
    hits: Ints  # (N,) sightings so far
    born_s: Floats  # (N,)
    seen_s: Floats  # (N,)
    visible: Mask  # (N,) seen in the latest frame
    first_xyxy: Floats  # (N, 4)
    last_xyxy: Floats  # (N, 4)
    scores: Floats  # (N,) the latest
    score_sums: Floats  # (N,)
    vectors: Floats  # (N, K, D) float16: a ring of the latest K, zero where unfilled
    vector_counts: Ints  # (N,) all that were ever stored

    def remember(self, rows: Ints, vectors: Floats) -> None:
        self.vectors[rows, self.vector_counts[rows] % self.vectors.shape[1]] = vectors
        self.vector_counts[rows] += 1

    def mean_vectors(self, rows: Ints | Mask) -> Floats:
        return unit_length(self.vectors[rows].sum(axis=1, dtype=np.float32))


def take(columns: Columns, rows: Ints | Mask) -> Columns:
    """Those rows of a struct of arrays."""
    return type(columns)(*[column[rows] for column in structs.astuple(columns)])


def join(first: Columns, second: Columns) -> Columns:
    """The rows of two structs of arrays."""
    pairs = zip(structs.astuple(first), structs.astuple(second), strict=True)
    return type(first)(*[np.concatenate(pair) for pair in pairs])
