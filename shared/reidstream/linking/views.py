"""A visit's appearance: a few diverse vectors, each the mean of similar crops in a similar pose."""

import cmath
import math

import numpy as np

from reidstream.arrays import Floats
from reidstream.linking.records import Visit

MOST_VIEWS = 5
SPACING_S = 0.35  # once a visit has all its views, crops closer in time than this add nothing
ENOUGH = 6.0  # crops of one view, beyond which it counts for no more
_SAME_POSE_DEG = 60
_PAIRS = [(first, second) for second in range(MOST_VIEWS + 1) for first in range(second)]


def add_crop(visit: Visit, vector: Floats, quality: float, pose_deg: float, time_s: float) -> None:
    full = len(visit.weights) >= MOST_VIEWS
    if full and visit.described_s is not None and abs(time_s - visit.described_s) < SPACING_S:
        return
    if not 0 < float(vector @ vector) < math.inf:
        return
    vectors = np.concatenate([visit.vectors.reshape(-1, len(vector)), vector[None]], dtype=np.float32)
    weights, poses_deg = [*visit.weights, quality], [*visit.poses_deg, pose_deg]
    if full:
        kept, gone = _cheapest_join((vectors @ vectors.T).tolist(), weights, poses_deg)
        share = weights[gone] / (weights[kept] + weights[gone])
        vectors[kept] += share * (vectors[gone] - vectors[kept])
        weights[kept] += weights[gone]
        if math.isnan(poses_deg[kept]) or (share > 0.5 and not math.isnan(poses_deg[gone])):
            poses_deg[kept] = poses_deg[gone]
        vectors[gone], weights[gone], poses_deg[gone] = vectors[-1], weights[-1], poses_deg[-1]
        vectors, weights, poses_deg = vectors[:-1], weights[:-1], poses_deg[:-1]
    visit.vectors, visit.weights, visit.poses_deg = vectors.astype(np.float16), weights, poses_deg
    visit.described_s = time_s


def _cheapest_join(
    products: list[list[float]], weights: list[float], poses_deg: list[float]
) -> tuple[int, int]:
    """Ward's criterion, doubled between different poses."""

    def cost(pair: tuple[int, int]) -> float:
        a, b = pair
        apart = products[a][a] + products[b][b] - 2 * products[a][b]
        turned = abs((poses_deg[a] - poses_deg[b] + 180) % 360 - 180) > _SAME_POSE_DEG
        return apart * (1 + turned) / (1 / min(weights[a], ENOUGH) + 1 / min(weights[b], ENOUGH))

    return min(_PAIRS, key=cost)


def summary(visit: Visit) -> tuple[Floats, float]:
    """The (D,) mean of a visit that has vectors, and how many independent crops it is worth.

    Crops of one view repeat each other, so five minutes of standing still do not drown the walk in.
    """
    worth = np.array([math.sqrt(min(weight, ENOUGH)) for weight in visit.weights], np.float32)
    total = float(worth.sum())
    return worth @ visit.vectors.astype(np.float32) / total, total


def facing(visit: Visit) -> tuple[float, float]:
    total = sum(cmath.rect(1, math.radians(pose)) for pose in visit.poses_deg if not math.isnan(pose))
    mean = total / max(len(visit.poses_deg), 1)
    return mean.real, mean.imag
