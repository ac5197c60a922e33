"""Two cameras that watch the same floor: learn where a person in one appears in the other.

A box at (x, y) of height h stands at about (x, y, 1) / h in its camera's space, so two cameras' spaces differ
by an affine map. It is found among tracks seen at the same time, and believed only if the tracks that it
brings together also look alike.
"""

import math
from itertools import combinations

import numpy as np
from msgspec import Struct

from reidstream.arrays import Floats, Ints, Mask
from reidstream.linking.comparison import Comparison
from reidstream.linking.gallery import Gallery
from reidstream.linking.learned import Learned
from reidstream.linking.paths import simultaneous
from reidstream.linking.records import Visit

RECENT = 30  # visits of each camera that a map is learned from
SEEDS = 12
FEWEST_SECONDS = 3
FIRST_ATTEMPT = 6  # lookalikes seen at once
CONVINCING = 6.0  # log odds of looks, over the pairs that a map brings together unasked
UNLIKELY = 3.3  # deviations
NEAR = np.array([0.3, 0.2, 0.2])  # misses across, down and in log height, while the true spread is unknown
STRAY = 0.1  # the share of boxes that are cut off or on someone else
SECONDS_EACH = 4.0  # misses within this time repeat each other
MOST_REPEATS = 5.0


class Overlap(Struct):
    hints: int = 0
    next_attempt: int = FIRST_ATTEMPT
    mapping: Floats | None = None  # (4, 3)
    spreads: Floats | None = None  # (2, 3) of the misses: for one person, and for two


class Overlaps:
    def __init__(self, gallery: Gallery, comparison: Comparison, learned: Learned) -> None:
        self._gallery, self._comparison, self._learned = gallery, comparison, learned
        self._pairs: dict[tuple[str, ...], Overlap] = dict(learned.read("overlap", Overlap))

    def log_odds(self, one: Visit, other: Visit) -> float:
        """How much likelier the two paths are for one person than for two; 0 unless they are simultaneous."""
        first, second = (one, other) if one.camera < other.camera else (other, one)
        overlap = self._pairs.get((first.camera, second.camera))
        if overlap is None or overlap.mapping is None or overlap.spreads is None:
            return 0.0
        ours, theirs = simultaneous(first, second)
        if not len(ours):
            return 0.0
        odds = _point_odds(_misses(_in_space(ours) @ overlap.mapping, theirs), overlap.spreads)
        return float(odds.mean()) * min(1 + (len(odds) - 1) / SECONDS_EACH, MOST_REPEATS)

    def hint(self, one: Visit, other: Visit) -> list[Visit]:
        """Two cameras saw lookalikes at once. Returns the visits to think over, if a first map results."""
        if len(simultaneous(one, other)[0]) < FEWEST_SECONDS:
            return []
        name = tuple(sorted((one.camera, other.camera)))
        overlap = self._pairs.setdefault(name, Overlap())
        overlap.hints += 1
        self._learned.write(overlap, "overlap", *name)
        if overlap.hints < overlap.next_attempt:
            return []
        overlap.next_attempt += min(2 + overlap.hints // 4, 200)
        ours, theirs = (
            [visit for visit in self._gallery.by_camera[camera][-RECENT:] if visit.identity]
            for camera in name
        )
        is_first, found = overlap.mapping is None, self._fit(ours, theirs)
        if found:
            overlap.mapping, overlap.spreads = found
        return ours + theirs if found and is_first else []

    def _fit(self, ours: list[Visit], theirs: list[Visit]) -> tuple[Floats, Floats] | None:
        pairs = [
            (row, column, seen)
            for row, one in enumerate(ours)
            for column, other in enumerate(theirs, len(ours))
            if len((seen := simultaneous(one, other))[0]) >= FEWEST_SECONDS
        ]
        if len(pairs) < 4:
            return None
        rows, columns, paths = zip(*pairs, strict=True)
        looks = self._comparison.likeness(ours + theirs).between(np.array(rows), np.array(columns))
        thinned = [np.hstack(seen)[:: 1 + len(seen[0]) // 16] for seen in paths]
        points = np.vstack(thinned)
        return find_map(points[:, :3], points[:, 3:], np.array([len(each) for each in thinned]), looks)


def find_map(ours: Floats, theirs: Floats, counts: Ints, looks: Floats) -> tuple[Floats, Floats] | None:
    """From P pairs of paths, end to end as (N, 3) spots, with each pair's length and log odds of looks."""
    starts, sources, targets = counts.cumsum() - counts, _in_space(ours), _in_space(theirs)[:, :3]
    squares, products = (
        np.add.reduceat(sources[:, :, None] * each[:, None], starts) for each in (sources, targets)
    )

    def solve(chosen: Floats) -> Floats:
        """(H, P) choices of pairs to (H, 4, 3) maps."""
        left = np.tensordot(chosen, squares, 1)
        return np.linalg.solve(
            left + 1e-4 * left * np.eye(4) + 1e-12 * np.eye(4), np.tensordot(chosen, products, 1)
        )

    def agreement(mappings: Floats) -> Floats:
        """(H, P), above zero for the pairs that a map brings together."""
        far = np.minimum(((_misses(sources @ mappings, theirs) / NEAR) ** 2).sum(-1), 4)
        found: Floats = 1 - np.add.reduceat(far, starts, axis=1) / counts / 2
        return found

    seeds = np.argsort(-(looks + np.log(counts)), kind="stable")[:SEEDS]
    seeded = np.eye(len(counts))[list(combinations(seeds, 2))].sum(1)
    chosen = seeded
    for _ in range(3):
        agreeing = agreement(solve(chosen))
        chosen = np.maximum(agreeing, 0) + 1e-3 * seeded
    best = int((chosen @ (np.sqrt(counts) * (1 + np.tanh(looks / 4)))).argmax())
    together = agreeing[best] > 0
    if not _look_alike(looks[seeded[best] == 0], together[seeded[best] == 0]):
        return None
    mapping = solve(chosen[best : best + 1])[0]
    misses, inside = np.abs(_misses(sources @ mapping, theirs)), np.repeat(together, counts)
    near = np.maximum(1.7 * np.median(misses[inside], axis=0), 0.05)
    far = 1.5 * np.median(misses[~inside], axis=0) if (~together).sum() >= 4 else 3 * NEAR
    return mapping, np.array([near, np.maximum(far, near)])


def _look_alike(looks: Floats, together: Mask) -> bool:
    """Plainly, or by rank among all pairs (Mann-Whitney), which holds however unlike the views are."""
    count, others = int(together.sum()), int((~together).sum())
    wins = (looks[together, None] > looks[~together]).sum() - count * others / 2
    deviation = math.sqrt(count * others * (len(looks) + 1) / 12)
    return bool(np.clip(looks[together], -3, 3).sum() > CONVINCING or wins > UNLIKELY * deviation)


def _in_space(spots: Floats) -> Floats:
    """(N, 3) x, y and height to (N, 4), the last being one."""
    return np.column_stack([spots[:, :2], np.ones(len(spots)), spots[:, 2]]) / spots[:, 2:]


def _misses(expected: Floats, spots: Floats) -> Floats:
    """(..., N, 3) places in space against (N, 3) spots: across and down in heights, and in log height."""
    depth = np.maximum(expected[..., 2:] * spots[:, 2:], 0.05)
    return np.concatenate([expected[..., :2] / depth - spots[:, :2] / spots[:, 2:], np.log(depth)], axis=-1)


def _point_odds(misses: Floats, spreads: Floats) -> Floats:
    """Student's t with four degrees of freedom, for one person over two."""
    near, far = (
        -3.5 * np.log1p(((misses / spreads[:, None]) ** 2).sum(-1) / 4) - np.log(spreads).sum(1)[:, None]
    )
    odds: Floats = np.logaddexp(near - far + math.log(1 - STRAY), math.log(STRAY))
    return odds
