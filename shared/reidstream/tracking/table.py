"""The state of a camera's tracks: one array per field, one row per track."""

from typing import TypeVar

import numpy as np
from msgspec import Struct, structs

from reidstream.arrays import Floats, Ints, Mask, unit_length
from reidstream.observations import TrackPoints
from reidstream.tracking.kalman import BoxFilter

_LOOKS_MEMORY = 8  # vectors
Columns = TypeVar("Columns", bound=Struct)


class TrackTable(Struct):
    ids: Ints  # (N,) negative until confirmed
    means: Floats  # (N, 2, 4)
    covariances: Floats  # (N, 3, 4)
    hits: Ints  # (N,) sightings so far
    held_count: Ints  # (N,) those of them that were still frames
    born_s: Floats  # (N,)
    seen_s: Floats  # (N,)
    missed_s: Floats  # (N,) how long it has been looked for in vain
    parted: Mask  # (N,) it was about to pass to somebody else, and takes no more boxes
    visible: Mask  # (N,) seen in the latest frame
    first_xyxy: Floats  # (N, 4)
    last_xyxy: Floats  # (N, 4)
    scores: Floats  # (N,) the latest
    usual_scores: Floats  # (N,) a running mean
    evidence: Floats  # (N,) the sum of its matches' gains
    obscured_s: Floats  # (N,) when it last went without a vector: hidden, or too close to somebody
    doubts: Floats  # (N,) log odds, from its looks since then, that it now follows somebody else
    looks: Floats  # (N, D) a running mean of its vectors, at unit length
    vectors: Floats  # (N, K, D) float16: a ring of the latest K (until confirmed, the first K)
    vector_counts: Ints  # (N,) all that were ever stored

    @classmethod
    def start(
        cls,
        ids: Ints,
        boxes_xyxy: Floats,
        scores: Floats,
        time_s: float,
        box_filter: BoxFilter,
        ring: tuple[int, ...],
    ) -> "TrackTable":
        count = len(ids)
        means, covariances = box_filter.start(box_filter.measure(boxes_xyxy))
        return cls(
            ids=ids,
            means=means,
            covariances=covariances,
            hits=np.ones(count, np.int64),
            held_count=np.zeros(count, np.int64),
            born_s=np.full(count, time_s),
            seen_s=np.full(count, time_s),
            missed_s=np.zeros(count),
            parted=np.zeros(count, bool),
            visible=np.ones(count, bool),
            first_xyxy=boxes_xyxy,
            last_xyxy=boxes_xyxy.copy(),
            scores=scores,
            usual_scores=scores.copy(),
            evidence=np.zeros(count),
            obscured_s=np.full(count, -np.inf),
            doubts=np.zeros(count),
            looks=np.zeros((count, ring[1]), np.float32),
            vectors=np.zeros((count, *ring), np.float16),
            vector_counts=np.zeros(count, np.int64),
        )

    def see(self, rows: Ints, boxes_xyxy: Floats, scores: Floats, time_s: float) -> None:
        self.hits[rows] = hits = self.hits[rows] + 1
        self.seen_s[rows] = time_s
        self.missed_s[rows] = 0
        self.last_xyxy[rows] = boxes_xyxy
        self.scores[rows] = scores
        usual = self.usual_scores[rows]
        self.usual_scores[rows] = usual + (scores - usual) / np.minimum(hits, 5)

    def follow_camera(self, affine: Floats, box_filter: BoxFilter) -> None:
        """Move everything as the camera's motion, a (2, 3) map from old pixels to new, moved the scene."""
        self.means = box_filter.warp(self.means, affine)
        self.first_xyxy, self.last_xyxy = (
            box_filter.boxes(box_filter.warp(box_filter.start(box_filter.measure(boxes))[0], affine)[:, 0])
            for boxes in (self.first_xyxy, self.last_xyxy)
        )

    def sightings(self, rows: Ints, time_s: float, frame: int, poses_deg: Floats) -> TrackPoints:
        """Those tracks where they were last seen, with no vectors."""
        count = len(rows)
        return TrackPoints(
            tracks=self.ids[rows],
            times_s=np.full(count, time_s),
            frames=np.full(count, frame),
            boxes_xyxy=self.last_xyxy.take(rows, 0),
            scores=self.scores[rows],
            vectors=np.zeros((count, self.vectors.shape[2]), np.float32),
            qualities=np.zeros(count, np.float32),
            poses_deg=poses_deg,
            detections=np.full(count, -1),
        )

    def remember(self, rows: Ints, vectors: Floats) -> None:
        weights = np.minimum(self.vector_counts[rows, None], _LOOKS_MEMORY)
        self.looks[rows] = unit_length(weights * self.looks[rows] + vectors)
        size = self.vectors.shape[1]
        room = (self.ids[rows] > 0) | (self.vector_counts[rows] < size)
        self.vectors[rows[room], self.vector_counts[rows[room]] % size] = vectors[room]
        self.vector_counts[rows] += 1

    def inherit(self, heirs: Ints, lost: Ints) -> None:
        """Pass on the looks of lost tracks, so that a wrong stitch shows. The lost give up their ids."""
        weights = np.minimum(self.vector_counts, _LOOKS_MEMORY)[:, None]
        self.looks[heirs] = unit_length(weights[heirs] * self.looks[heirs] + weights[lost] * self.looks[lost])
        blind = self.vector_counts[heirs] == 0
        self.vectors[heirs[blind]] = self.vectors[lost[blind]]
        self.vector_counts[heirs] += self.vector_counts[lost]
        self.ids[lost] = 0

    def mean_vectors(self, rows: Ints) -> Floats:
        return unit_length(self.vectors[rows].sum(axis=1, dtype=np.float32))


def take(columns: Columns, rows: Ints | Mask) -> Columns:
    """Those rows of a struct of arrays."""
    numbers = rows.nonzero()[0] if rows.dtype == bool else rows
    return type(columns)(*[column.take(numbers, 0) for column in structs.astuple(columns)])


def join(first: Columns, second: Columns) -> Columns:
    """The rows of two structs of arrays."""
    pairs = zip(structs.astuple(first), structs.astuple(second), strict=True)
    return type(first)(*[np.concatenate(pair) for pair in pairs])
