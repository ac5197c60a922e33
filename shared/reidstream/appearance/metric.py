"""A pool of KISSME metrics (Köstinger et al., 2012): one for each pair of pose bins, whatever the cameras.

Each metric models the difference between two vectors as Gaussian, for one person and for two. The raw
distances of different metrics cannot be compared with one another; their log-likelihood ratios can.
"""

from functools import cache
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
from msgspec import Struct

from reidstream import codec
from reidstream.appearance.pose import BIN_COUNT, UNKNOWN
from reidstream.arrays import Floats, Ints, Mask
from reidstream.errors import ReidstreamError

FITTED = Path(__file__).parent / "fitted"  # written by benchmarks/pose_fit.py
_BIN_PAIRS = list(combinations_with_replacement(range(BIN_COUNT), 2))
_COMPONENTS = 96
_SHRINKAGE = 0.7  # towards the metric of all poses: a pair of bins has too few people to stand alone


class MetricPool(Struct):
    """Holds n(n+1)/2 metrics for n bins, and last a general one for when a pose is unknown."""

    basis: Floats  # (D, K) whitened principal components
    pose_means: Floats  # (n + 1, K) the average person in each pose, and last in any
    matrices: Floats  # (P, K, K)
    offsets: Floats  # (P,) log of the ratio of the two Gaussians' volumes

    def distances(self, first: Floats, first_bins: Ints, second: Floats, second_bins: Ints) -> Floats:
        """(A, B) squared KISSME distances of (A, D) and (B, D) vectors, each by the metric of its poses."""
        basis = self.basis.astype(np.float32)
        left, right = (
            first @ basis - self.pose_means[first_bins],
            second @ basis - self.pose_means[second_bins],
        )
        found = np.empty((len(left), len(right)), np.float32)
        for first_bin in np.unique(first_bins):
            for second_bin in np.unique(second_bins):
                rows, columns = first_bins == first_bin, second_bins == second_bin
                matrix = self.matrices[_METRIC_OF[first_bin, second_bin]].astype(np.float32)
                a, b = left[rows], right[columns]
                own = (a @ matrix * a).sum(axis=1)[:, None] + (b @ matrix * b).sum(axis=1)
                found[np.ix_(rows, columns)] = own - 2 * a @ matrix @ b.T
        return found

    def log_likelihood_ratios(
        self, first: Floats, first_bins: Ints, second: Floats, second_bins: Ints
    ) -> Floats:
        """(A, B) evidence that each pair shows one person."""
        offsets: Floats = self.offsets[_METRIC_OF[first_bins[:, None], second_bins]]
        return offsets - self.distances(first, first_bins, second, second_bins) / 2

    def pose_evidence(self, first: Floats, first_bins: Ints, second: Floats, second_bins: Ints) -> Floats:
        """(A, B) log odds that knowing the poses adds to a comparison made without them."""
        unknown = np.full(len(first), UNKNOWN), np.full(len(second), UNKNOWN)
        general = self.log_likelihood_ratios(first, unknown[0], second, unknown[1])
        return self.log_likelihood_ratios(first, first_bins, second, second_bins) - general


@cache
def shipped_pool(embedder_name: str) -> MetricPool:
    """The pool that a calibration names as its `metric_pool`."""
    return codec.decode((FITTED / f"{embedder_name}.pool.msgpack").read_bytes(), MetricPool)


def _metric_table() -> Ints:
    table = np.full((BIN_COUNT + 1, BIN_COUNT + 1), len(_BIN_PAIRS))  # UNKNOWN, being -1, indexes the last
    for metric, (first, second) in enumerate(_BIN_PAIRS):
        table[first, second] = table[second, first] = metric
    return table


_METRIC_OF = _metric_table()


def fit_pool(vectors: Floats, persons: Ints, cameras: Ints, bins: Ints) -> MetricPool:
    """Learn from (N, D) vectors with each one's person, camera and pose bin."""
    first, second = _cross_camera_pairs(persons, cameras)
    if len(first) < _COMPONENTS:
        raise ReidstreamError("Learning a metric needs many people, each seen by at least two cameras.")
    variances, directions = np.linalg.eigh(np.cov(vectors.T))
    basis = (directions / np.sqrt(np.maximum(variances, 1e-6 * variances[-1])))[:, ::-1][:, :_COMPONENTS]
    basis = basis.astype(np.float16)
    points = vectors @ basis.astype(np.float32)
    groups = [points[bins == pose] if pose in bins else points for pose in range(BIN_COUNT)]
    pose_means = np.array([group.mean(axis=0) for group in (*groups, points)])
    points -= pose_means[bins]

    def scatter(rows: Floats) -> Floats:
        return rows.T @ rows / max(len(rows), 1)

    def covariances(pairs: Mask, one_side: Mask, other_side: Mask) -> Floats:
        same = scatter(points[first[pairs]] - points[second[pairs]])
        return np.stack([same, scatter(points[one_side]) + scatter(points[other_side])])

    metric_of_pair = _METRIC_OF[bins[first], bins[second]]
    everyone = np.ones(len(bins), bool)
    general = covariances(np.ones(len(first), bool), everyone, everyone)
    fitted = [
        _SHRINKAGE * general + (1 - _SHRINKAGE) * covariances(metric_of_pair == metric, bins == a, bins == b)
        if metric in metric_of_pair
        else general
        for metric, (a, b) in enumerate(_BIN_PAIRS)
    ]
    same, different = np.swapaxes([*fitted, general], 0, 1) + 1e-3 * np.eye(basis.shape[1])
    return MetricPool(
        basis=basis,
        pose_means=pose_means.astype(np.float32),
        matrices=(np.linalg.inv(same) - np.linalg.inv(different)).astype(np.float16),
        offsets=((np.linalg.slogdet(different)[1] - np.linalg.slogdet(same)[1]) / 2).astype(np.float32),
    )


def _cross_camera_pairs(persons: Ints, cameras: Ints) -> Ints:
    """(2, P) rows of every two sightings of one person by two cameras."""
    pairs = [np.empty((2, 0), np.intp)]
    for person in np.unique(persons):
        rows = np.flatnonzero(persons == person)
        pairs.append(rows[np.array(np.nonzero(cameras[rows, None] < cameras[rows]))])
    return np.concatenate(pairs, axis=1)
