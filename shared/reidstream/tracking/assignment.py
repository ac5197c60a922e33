"""The one assignment step that every tracker uses."""

import lap
import numpy as np

from reidstream.arrays import Floats, Ints, Mask


class Assignment:
    """Pairs N tracks with M boxes, in as many rounds as a method likes."""

    def __init__(self, track_count: int, box_count: int) -> None:
        self.free_tracks: Mask = np.ones(track_count, bool)
        self.free_boxes: Mask = np.ones(box_count, bool)
        self.gains: Floats = np.zeros(track_count)  # of each track's pair
        self.noise_scales: Floats = np.ones((box_count, 1))  # how loosely each box is to be believed
        self._box_of = np.empty(track_count, np.intp)

    def match(self, gains: Floats, tracks: Mask | bool = True, boxes: Mask | bool = True) -> None:
        """Pair those of `tracks` and `boxes` that are still free for the greatest sum of (N, M) `gains`.

        A pair whose gain is not positive is never made.
        """
        rows, columns = (self.free_tracks & tracks).nonzero()[0], (self.free_boxes & boxes).nonzero()[0]
        if not len(rows) or not len(columns):
            return
        offered = np.maximum(gains.take(rows, 0).take(columns, 1), 0.0)
        if not offered.max() < np.inf:  # the solver does not check
            raise ValueError("a gain is not a finite number")
        at, best = offered.nonzero()
        if len(set(at.tolist())) < len(at) or len(set(best.tolist())) < len(best):  # some pairs compete
            # SciPy's solver takes 0.3 s and 35 MB to import. A row without a column gets -1.
            best = lap.lapjv(-offered, extend_cost=True, return_cost=False)[0]
            at = ((best >= 0) & (offered[np.arange(len(rows)), best] > 0)).nonzero()[0]
            best = best[at]
        rows, columns = rows[at], columns[best]
        self._box_of[rows] = columns
        self.gains[rows] = gains[rows, columns]
        self.free_tracks[rows] = self.free_boxes[columns] = False

    def release(self, rows: Ints) -> None:
        """Undo these tracks' pairs."""
        self.free_tracks[rows] = self.free_boxes[self._box_of[rows]] = True

    def pairs(self) -> tuple[Ints, Ints]:
        rows = (~self.free_tracks).nonzero()[0]
        return rows, self._box_of[rows]
