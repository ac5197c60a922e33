"""Joining a track that has just been confirmed to one that was lost before it began."""

import numpy as np

from reidstream.arrays import Ints, unit_length
from reidstream.tracking.assignment import Assignment
from reidstream.tracking.likeness import Likeness
from reidstream.tracking.table import TrackTable

P = dict(long=0.0, sbase=2.0, spos=0.2, sspeed=0.2, sy=0.4, ssize=0.12, sapp=1.0, sgap=0.5, svel=0.5)


def stitch(tracks: TrackTable, new: Ints, likeness: Likeness) -> tuple[Ints, Ints]:
    """The rows of those among `new` that continue a lost track, and the rows of those lost tracks."""
    lost = ((tracks.ids > 0) & ~tracks.visible).nonzero()[0]
    if not len(lost):
        return lost, lost
    gaps_s = tracks.born_s[new, None] - tracks.seen_s[lost]
    starts, ends = tracks.first_xyxy[new, None], tracks.last_xyxy[lost]
    new_h, lost_h = tracks.means[new, 0, 3][:, None], ends[:, 3] - ends[:, 1]
    heights = (new_h + lost_h) / 2
    moves = starts - ends
    moves = (moves[..., :2] + moves[..., 2:]) / 2
    a, b = tracks.means[new, 1, :2][:, None], tracks.means[lost, 1, :2]
    misses = (moves - (a + b) / 2 * gaps_s[..., None]) / heights[..., None]
    spread = P["spos"] ** 2 + (P["sspeed"] * gaps_s) ** 2
    misfit = (misses[..., 0] ** 2 + (misses[..., 1] / P["sy"]) ** 2) / spread + (
        np.log(new_h / lost_h) / P["ssize"]
    ) ** 2
    turn = (((a - b) / heights[..., None]) ** 2).sum(axis=2) / P["svel"] ** 2
    gains = (
        P["sbase"] - 3.5 * np.log1p(misfit / 4) - np.log(spread) - P["sgap"] * gaps_s - 2 * np.log1p(turn / 2)
    )
    compared = (tracks.vector_counts[new, None] > 0) & (tracks.vector_counts[lost] > 0)
    gains += (
        P["sapp"]
        * compared
        * likeness.log_odds(
            tracks.mean_vectors(new)
            @ unit_length(tracks.mean_vectors(lost) + P["long"] * tracks.looks[lost]).T
        )
    )
    assignment = Assignment(*gains.shape)
    assignment.match(gains * (gaps_s > 0))
    rows, columns = assignment.pairs()
    return new[rows], lost[columns]
