"""What an embedder's similarities mean, measured on labelled people whom it was not trained on."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from reidstream.arrays import Floats, Ints, unit_length
from reidstream.errors import ReidstreamError

MOST_CROPS = 4000


class Calibration(Struct, frozen=True):
    """Cosines are between single crops from two cameras, each less its camera's mean."""

    mean: list[float]  # (D,) the average person
    same_mean: float
    same_deviation: float
    different_deviation: float


def fit_calibration(
    vectors: Floats, persons: Ints | Sequence[int], cameras: Ints | Sequence[int]
) -> Calibration:
    """From (N, D) unit vectors with each one's person and camera."""
    order = np.argsort(persons, kind="stable")[:MOST_CROPS]
    vectors, person, camera = vectors[order], np.asarray(persons)[order], np.asarray(cameras)[order]
    centred = vectors.astype(np.float32)
    for name in np.unique(camera):
        centred[camera == name] -= centred[camera == name].mean(0)
    centred = unit_length(centred)
    cosines = centred @ centred.T
    across, same = camera[:, None] != camera, person[:, None] == person
    if not (across & same).any() or not (across & ~same).any():
        raise ReidstreamError("A calibration needs several people, each seen by at least two cameras.")
    return Calibration(
        mean=vectors.mean(0).tolist(),
        same_mean=float(cosines[across & same].mean()),
        same_deviation=float(cosines[across & same].std()),
        different_deviation=float(cosines[across & ~same].std()),
    )
