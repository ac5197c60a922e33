"""What an embedder's similarities mean, measured on labelled people whom it was not trained on."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from reidstream.arrays import Floats, Ints, unit_length
from reidstream.errors import ReidstreamError
from reidstream.linking import crowd

MOST_CROPS = 4000
MOST_COMPONENTS = 128
# How far the spread within one person is evened out before it is inverted. None leaves vectors as they are.
_RIDGES = (None, 1.0, 0.3, 0.1)
_FEWEST_PEOPLE_FOR_A_METRIC = 100
_WORTHWHILE = 1.08


class Calibration(Struct, frozen=True):
    """Cosines are between single crops, each less its camera's mean and then projected."""

    mean: list[float]  # (D,) the average person
    same_mean: float  # one person in two cameras
    same_deviation: float
    different_deviation: float
    same_camera_mean: float | None = None  # one person in one camera
    projection: list[list[float]] | None = None  # (D, E) a metric that plays down what varies within a person
    metric_pool: str | None = None  # names a pool in `appearance.metric`


def fit_calibration(
    vectors: Floats, persons: Ints | Sequence[int], cameras: Ints | Sequence[int]
) -> Calibration:
    """From (N, D) unit vectors with each one's person and camera."""
    person, camera = np.unique(persons, return_inverse=True)[1], np.asarray(cameras)
    centred = vectors.astype(np.float32)
    for name in np.unique(camera):
        centred[camera == name] -= centred[camera == name].mean(0)
    # A metric flatters the people that it was learned from, so it is chosen and measured on others.
    held_out = person % 3 == 0 if person.max() >= _FEWEST_PEOPLE_FOR_A_METRIC else np.ones(len(person), bool)
    rows = np.flatnonzero(held_out)[np.argsort(person[held_out], kind="stable")][:MOST_CROPS]
    across, same = camera[rows, None] != camera[rows], person[rows, None] == person[rows]
    if not (across & same).any() or not (across & ~same).any():
        raise ReidstreamError("a calibration needs several people, each seen by at least two cameras.")
    best: tuple[float, float | None, Floats] | None = None
    for ridge in _RIDGES[: 1 if held_out.all() else None]:
        points = (
            centred[rows]
            if ridge is None
            else centred[rows] @ _metric(centred[~held_out], person[~held_out], ridge)
        )
        cosines = _cosines(unit_length(points), person[rows])
        found = float((cosines[across & same] > np.quantile(cosines[across & ~same], 0.995)).mean())
        if best is None or found > best[0] * (_WORTHWHILE if best[1] is None else 1):
            best = found, ridge, cosines
    assert best is not None
    _, ridge, cosines = best
    within = cosines[same & ~across & ~np.eye(len(rows), dtype=bool)]
    return Calibration(
        mean=vectors.mean(0).astype(float).round(5).tolist(),
        same_mean=float(cosines[across & same].mean()),
        same_deviation=float(cosines[across & same].std()),
        different_deviation=float(cosines[across & ~same].std()),
        same_camera_mean=float(within.mean()) if len(within) else None,
        projection=None if ridge is None else _metric(centred, person, ridge).astype(float).round(3).tolist(),
    )


def _cosines(points: Floats, person: Ints) -> Floats:
    """(N, N), less what common looks add, as on a site."""
    people = points[np.unique(person, return_index=True)[1][: crowd.SIZE]]
    crowding = crowd.crowding(points, people)
    common = (
        np.zeros(1, np.float32)
        if crowding is None
        else crowd.commonness(crowding - crowding.mean(), len(people))
    )
    return points @ points.T - common[:, None] - common


def _metric(centred: Floats, person: Ints, ridge: float) -> Floats:
    """Whiten the spread within people, then weigh each direction by how much of it is the person."""
    _, person, counts = np.unique(person, return_inverse=True, return_counts=True)
    means = np.zeros((len(counts), centred.shape[1]))
    np.add.at(means, person, centred / counts[person, None])
    spreads, axes = np.linalg.eigh(np.cov((centred - means[person]).T))
    whitening = axes / np.sqrt(np.maximum(spreads, 0) / spreads.mean() + ridge)
    between, axes = np.linalg.eigh(np.cov((means @ whitening).T) / spreads.mean())
    between = np.maximum(between, 0)
    metric = (whitening @ axes * np.sqrt(between / (1 + 2 * between)))[:, ::-1][:, :MOST_COMPONENTS]
    return np.asarray(metric / np.abs(metric).max(), np.float32)
