"""A metric for the site, from labels that cost nothing: what changes within one track is not the person."""

import numpy as np

from reidstream.arrays import Floats

RANK = 64
RIDGE = 0.3  # of the average variance
VIEWS_PRIOR = 100.0
PEOPLE_SHARE = 0.4  # the few directions in which most people differ are damped too, so the others get a say
PEOPLE_PRIOR = 60.0
FEW = 20  # so many identities may be pieces of two people, and those directions all that tells them apart


def fit_damping(residuals: Floats, points: Floats, people: int) -> Floats:
    """From (R, E) views less their visit's mean, and (N, E) visits, to the (K, E) that `damp` takes."""
    crowd = max(people - FEW, 0)
    trust = len(residuals) / (len(residuals) + VIEWS_PRIOR), PEOPLE_SHARE * crowd / (crowd + PEOPLE_PRIOR)
    width = points.shape[1]
    # Scaled so that an even spread would have the variance `trust` in every direction.
    rows = np.vstack(
        [
            each * np.sqrt(share * width / max(float(np.vdot(each, each)), 1e-6), dtype=np.float32)
            for each, share in zip((residuals, points), trust, strict=True)
        ]
    )
    basis = rows[:: 1 + len(rows) // (2 * RANK)][:RANK].T
    for _ in range(2):  # subspace iteration: the cost grows only with the width
        basis = np.linalg.qr(rows.T @ (rows @ basis))[0]
    along = rows @ basis
    variances, turn = np.linalg.eigh(along.T @ along)
    floor = RIDGE + 1 - trust[0] + max(float(np.vdot(rows, rows) - variances.sum()), 0) / max(width - RANK, 1)
    kept = np.minimum(np.sqrt(floor / (RIDGE + 1 - trust[0] + np.maximum(variances, 0))), 1)
    return np.asarray((basis @ turn * np.sqrt(1 - kept)).T, np.float16)


def damp(points: Floats, damping: Floats) -> Floats:
    return points - points @ damping.T @ damping
