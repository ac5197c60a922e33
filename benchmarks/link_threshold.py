"""The usual method: a finished track joins the identity with the nearest mean, above a fixed cosine."""

from collections import defaultdict

import numpy as np

from reidstream.arrays import unit_length
from reidstream.sightings import Sighting

THRESHOLDS = np.arange(0.2, 1, 0.025)


def link_by_threshold(
    sightings: list[Sighting], vectors: np.ndarray, threshold: float
) -> dict[tuple[str, str], int]:
    rows = defaultdict(list)
    for row, sighting in enumerate(sightings):
        rows[sighting.camera, sighting.track].append(row)
    sums, means = np.zeros((2, len(rows), vectors.shape[1]), np.float32)
    found, count = {}, 0
    for key in sorted(rows, key=lambda key: rows[key][-1]):
        vector = unit_length(vectors[rows[key]].mean(0))
        cosines = means[:count] @ vector
        identity = int(cosines.argmax()) if count and cosines.max() >= threshold else count
        count = max(count, identity + 1)
        sums[identity] += vector
        means[identity], found[key] = unit_length(sums[identity]), identity + 1
    return found
