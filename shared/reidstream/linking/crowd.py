"""A dark coat is close to many people's, so being close to it proves little (Conneau et al.'s CSLS, 2018)."""

import numpy as np

from reidstream.arrays import Floats

SIZE = 200
FEWEST = 8
NEAREST = 0.03  # share of the crowd
STRENGTH = 0.35
PRIOR = 20  # people at which the correction has half its strength


def crowding(points: Floats, crowd: Floats) -> Floats | None:
    """(N,) each point's mean cosine with its nearest strangers among (M, E) people; None if too few."""
    if len(crowd) < FEWEST or not points.shape[1]:
        return None
    nearest = max(round(NEAREST * len(crowd)), 3)
    # The very nearest may be the same person.
    found: Floats = np.sort(points @ crowd.T)[:, -nearest - 1 : -1].mean(1)
    return found


def commonness(excess: Floats, people: int) -> Floats:
    """What a look adds to its cosine with anyone, from its crowding above the usual."""
    return STRENGTH * people / (people + PRIOR) * excess
