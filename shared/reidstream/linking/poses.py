"""What knowing two visits' poses adds, for an embedder that comes with a pool of metrics."""

import math

import numpy as np

from reidstream.appearance.metric import shipped_pool
from reidstream.appearance.pose import pose_bins, pose_weights
from reidstream.linking.records import Visit

TRUST = 0.25  # the pool's Gaussians overstate their odds
MOST = 2.0


def pose_odds(pool: str, one: Visit, other: Visit) -> float:
    if all(map(math.isnan, one.poses_deg)) or all(map(math.isnan, other.poses_deg)):
        return 0.0
    ours, theirs = pose_bins(np.array(one.poses_deg)), pose_bins(np.array(other.poses_deg))
    odds = shipped_pool(pool).pose_evidence(one.vectors, ours, other.vectors, theirs)
    weights = np.sqrt(np.outer(one.weights, other.weights)) * pose_weights(ours, theirs)
    return min(max(TRUST * float(np.average(odds, weights=weights)), -MOST), MOST)
