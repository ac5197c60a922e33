"""How well a run kept one identity per person over a whole site (IDF1, Ristani et al. 2016)."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from msgspec import Struct
from scipy.optimize import linear_sum_assignment

from reidstream.arrays import Floats
from reidstream.boxes import ious
from reidstream.errors import ReidstreamError
from reidstream.tables import read_table

_COLUMNS = ("frame", "id", "x", "y", "w", "h", "scored", "class")
_MIN_IOU = 0.5
_IGNORED_CLASSES = (2, 7, 8, 12)  # MOTChallenge's rider, static person, distractor and reflection


class SiteScore(Struct, frozen=True):
    idf1: float  # from 0 to 100
    true_ids: int
    found_ids: int


def score_site(truth_dir: Path, result_dir: Path) -> SiteScore:
    """Score every `<camera>.txt` against its `<camera>.gt.txt`, as TrackEval would the cameras end to end."""
    truth_files = sorted(truth_dir.glob("*.gt.txt"))
    if not truth_files:
        raise ReidstreamError(f"{truth_dir} holds no <camera>.gt.txt to score against.")
    true_ids: list[float] = []
    found_ids: list[float] = []
    overlaps: Counter[tuple[float, float]] = Counter()
    for truth_file in truth_files:
        truth = read_rows(truth_file, 8)
        result = read_rows(result_dir / (truth_file.name.removesuffix(".gt.txt") + ".txt"), 6)
        for true, found, overlap in compared_frames(truth, result):
            true_ids.extend(true)
            found_ids.extend(found)
            person, identity = np.nonzero(overlap >= _MIN_IOU)
            overlaps.update(zip(true[person], found[identity], strict=True))
    persons, identities = np.unique(true_ids), np.unique(found_ids)
    table = np.zeros((len(persons), len(identities)))
    for (true_id, found_id), count in overlaps.items():
        table[persons.searchsorted(true_id), identities.searchsorted(found_id)] = count
    matched = table[linear_sum_assignment(table, maximize=True)].sum()
    return SiteScore(
        float(200 * matched / max(len(true_ids) + len(found_ids), 1)), len(persons), len(identities)
    )


def compared_frames(truth: Floats, result: Floats) -> Iterator[tuple[Floats, Floats, Floats]]:
    """For each frame: true ids (N,), found ids (M,) and their IoUs (N, M), less what is not scored."""
    for frame in np.union1d(truth[:, 0], result[:, 0]):
        true, found = truth[truth[:, 0] == frame], result[result[:, 0] == frame]
        overlap = ious(true[:, 2:6], found[:, 2:6])
        close = overlap >= _MIN_IOU
        paired = linear_sum_assignment(overlap * close, maximize=True)
        counted = np.ones(len(found), bool)
        counted[paired[1][close[paired] & np.isin(true[paired[0], 7], _IGNORED_CLASSES)]] = False
        scored = (true[:, 6] != 0) & (true[:, 7] == 1)
        yield true[scored, 1], found[counted, 1], overlap[scored][:, counted]


def read_rows(path: Path, columns: int) -> Floats:
    """The first columns, with each box as its corners."""
    table = read_table(path, _COLUMNS[:columns], by_position=True)
    rows = np.column_stack([table.numbers(column) for column in _COLUMNS[:columns]])
    rows[:, 4:6] += rows[:, 2:4]
    return rows
