"""Joining a track that is being confirmed to one that was lost before it began."""

import numpy as np

from reidstream.arrays import Floats, Ints
from reidstream.tracking.assignment import Assignment
from reidstream.tracking.likeness import Likeness
from reidstream.tracking.table import TrackTable

_PRIOR = 2.0
_PRIOR_PER_S = -0.5
# Standard deviations, in box heights and box heights a second.
_PLACE_ERROR = 0.2
_SPEED_ERROR = 0.2
_SIZE_ERROR = 0.12
_TURN_ERROR = 0.5
_UPRIGHT_SHARE = 0.4  # people move less up and down the picture than across it


def stitch(tracks: TrackTable, new: Ints, likeness: Likeness) -> tuple[Ints, Ints]:
    """The rows of those among `new` that continue a lost track, and the rows of those lost tracks.

    The mean of a lost track's last three vectors is compared with that of the new track's first three.
    """
    lost = ((tracks.ids > 0) & ~tracks.visible & ~tracks.parted).nonzero()[0]
    gaps_s = tracks.born_s[new, None] - tracks.seen_s[lost]
    odds = _move_odds(tracks, new, lost, gaps_s)
    if (compared := (tracks.vector_counts[new, None] > 0) & (tracks.vector_counts[lost] > 0)).any():
        odds += compared * likeness.log_odds(tracks.mean_vectors(new) @ tracks.mean_vectors(lost).T)
    assignment = Assignment(*gaps_s.shape)
    assignment.match(odds * (gaps_s > 0))
    rows, columns = assignment.pairs()
    return new[rows], lost[columns]


def _move_odds(tracks: TrackTable, new: Ints, lost: Ints, gaps_s: Floats) -> Floats:
    """(new, lost) log odds that one person made the move between them, at about their two speeds."""
    ends = tracks.last_xyxy[lost]
    new_heights, lost_heights = tracks.means[new, 0, 3:], ends[:, 3] - ends[:, 1]
    heights = ((new_heights + lost_heights) / 2)[..., None]
    shifts = (tracks.first_xyxy[new, None] - ends) / heights
    new_speeds, lost_speeds = tracks.means[new, None, 1, :2] / heights, tracks.means[lost, 1, :2] / heights
    misses = (shifts[..., :2] + shifts[..., 2:] - (new_speeds + lost_speeds) * gaps_s[..., None]) / 2
    variances = _PLACE_ERROR**2 + (_SPEED_ERROR * gaps_s) ** 2
    misfits = ((misses / (1, _UPRIGHT_SHARE)) ** 2).sum(axis=2) / variances
    misfits += (np.log(new_heights / lost_heights) / _SIZE_ERROR) ** 2
    turns = ((new_speeds - lost_speeds) ** 2).sum(axis=2) / _TURN_ERROR**2
    # Student's t, with four degrees of freedom for the three misfits and two for the turn.
    fit = -3.5 * np.log1p(misfits / 4) - np.log(variances) - 2 * np.log1p(turns / 2)
    odds: Floats = _PRIOR + _PRIOR_PER_S * gaps_s + fit
    return odds
