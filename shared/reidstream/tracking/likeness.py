"""How much a cosine distance says on this camera, learned from the tracks, whatever the embedder."""

import numpy as np
from msgspec import Struct

from reidstream.arrays import Floats

_MEMORY = 500  # samples
_PRIOR_WEIGHT = 10  # samples
# Log distances are placed on a scale from 0, typical of one person, to 1, typical of two.
_PRIOR_LENGTH, _LEAST_LENGTH = 1.4, 0.5
# Somebody who keeps still gives all but equal vectors, beside which any move would look like a stranger.
_MOST_LENGTH = 2.5
_EVEN_PLACE = 0.51
_SLOPE = 10.0
_LOWEST, _HIGHEST = -6.0, 3.0  # strangers can dress alike


def _log_distances(similarities: Floats) -> Floats:
    return np.log(np.maximum(1 - similarities, 1e-3))


class _RunningMean(Struct):
    mean: float = 0.0
    count: int = 0

    def add(self, samples: Floats) -> None:
        if len(samples):
            self.count = min(self.count, _MEMORY) + len(samples)
            self.mean += (float(samples.mean()) - self.mean) * len(samples) / self.count


class Likeness(Struct):
    """Typical log distances between sightings of one track, and between two people in one frame."""

    same: _RunningMean
    different: _RunningMean

    @classmethod
    def unknown(cls) -> "Likeness":
        return cls(_RunningMean(), _RunningMean())

    def learn(self, similarities: Floats) -> None:
        """From (N, N) similarities of matched tracks to their boxes, the pairs on the diagonal."""
        distances, own = _log_distances(similarities), np.eye(len(similarities), dtype=bool)
        self.same.add(distances[own])
        self.different.add(distances[~own])

    def log_odds(self, similarities: Floats) -> Floats:
        """Evidence that each pair is one person."""
        trust = self.different.count / (self.different.count + _PRIOR_WEIGHT)
        length = max(
            trust * (self.different.mean - self.same.mean) + (1 - trust) * _PRIOR_LENGTH, _LEAST_LENGTH
        )
        places = 1 + (_log_distances(similarities) - self.same.mean - length) / min(length, _MOST_LENGTH)
        ready = self.same.count / (self.same.count + _PRIOR_WEIGHT)
        return ready * np.clip(_SLOPE * (_EVEN_PLACE - places), _LOWEST, _HIGHEST)
