"""How well groups of visits hang together as people, in log odds against every visit being a newcomer.

A group is read in time order. Each visit adds how much it looks like those before it, and how likely
someone who left the last of those was to turn up then and there. So the score depends on the group alone,
and any regrouping can be weighed against any other.
"""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from reidstream.arrays import Floats
from reidstream.linking.knowledge import Knowledge
from reidstream.linking.poses import pose_odds
from reidstream.linking.records import Visit
from reidstream.linking.routes import LONG_S

Rows: TypeAlias = tuple[int, ...]  # places in `Evidence.visits`, ascending

CLASH = -1000.0
IMPOSSIBLE = -100.0
# A wrong link is worse than a missed one, and a crowd holds more lookalikes than any bell allows for.
CAUTION = 0.7  # log odds
CAUTION_LONG_AGO = 1.8  # more, where looks alone must carry the link
CROWDED = 40  # the people at which half of each applies
PLACES_FROM = -4.0  # below these odds a hand-over is no usual one, and its places say little


class Evidence:
    """About a few dozen visits, in time order, at one moment."""

    def __init__(self, visits: Sequence[Visit], time_s: float, known: Knowledge) -> None:
        self.visits, self._time_s = visits, time_s
        self._gallery, comparison, self._routes, self._places, self._overlaps = known
        self._pool = comparison.calibration.metric_pool if comparison.calibration else None
        self._posed: dict[tuple[int, int], float] = {}
        self._alongside: dict[tuple[int, int], float] = {}
        self.likeness = comparison.likeness(visits)
        self._steps: dict[tuple[int, int], float] = {}
        self._newcomers: dict[int, tuple[float, float]] = {}
        people = max(len(self._gallery.members), 1)
        self._crowdedness = people / (people + CROWDED)
        self._returning = self._routes.returning_share() / people
        self._absences: dict[int, float] = {}
        self.scores: dict[Rows, float] = {}

    def weigh(self, groups: Sequence[Rows]) -> None:
        """Add these to `scores`. Many at once cost little more than one."""
        if fresh := [rows for rows in dict.fromkeys(groups) if rows not in self.scores]:
            for rows, looks in zip(fresh, self.appearance(fresh).sum(1).tolist(), strict=True):
                self.scores[rows] = looks + self._timing(rows)

    def appearance(self, groups: Sequence[Rows]) -> Floats:
        """(G, N) what each member's looks add."""
        count = len(self.visits)
        members = np.zeros(len(groups) * count, np.float32)
        members[[place * count + row for place, rows in enumerate(groups) for row in rows]] = 1
        return self.likeness.within(members.reshape(-1, count))

    def previous(self, row: int, rows: Rows) -> int | None:
        """Of the group's visits that began before this one, the last to end."""
        return max(rows[: rows.index(row)], key=lambda other: self.visits[other].end_s, default=None)

    def step(self, previous: int, row: int) -> float:
        """The rate at which the previous visit's person would start this one, against that of newcomers."""
        if (known := self._steps.get((previous, row))) is not None:
            return known
        source, target = self.visits[previous], self.visits[row]
        if row not in self._newcomers:
            self._newcomers[row] = (
                self._gallery.arrival_rate(target, self._time_s),
                self._routes.newcomer_share(target.camera),
            )
        arrivals, new = self._newcomers[row]
        transit_s = target.start_s - source.end_s
        if self._routes.forbids(source.camera, target.camera, transit_s):
            return IMPOSSIBLE
        chance = self._routes.rate(source.camera, target.camera, transit_s, target.origins) / arrivals
        long_ago = (transit_s / (transit_s + LONG_S / 3)) ** 2 if transit_s > 0 else 0.0
        # After a long absence the time says nothing: whoever arrives may be any of the people known.
        chance += self._returning * long_ago
        odds = math.log(chance / new) - self._crowdedness * (CAUTION + CAUTION_LONG_AGO * long_ago)
        if odds > PLACES_FROM:
            odds += self._places.log_odds(source, target)
        self._steps[previous, row] = odds
        return odds

    def absence(self, row: int) -> float:
        """What it costs to hold that this visit's person has not been seen since."""
        if row not in self._absences:
            visit = self.visits[row]
            self._absences[row] = self._routes.log_still_away(visit.camera, self._time_s - visit.end_s)
        return self._absences[row]

    def alongside(self, earlier: int, row: int) -> float:
        """What the paths of two visits that were seen at once say."""
        if (odds := self._alongside.get((earlier, row))) is None:
            odds = self._alongside[earlier, row] = self._overlaps.log_odds(
                self.visits[earlier], self.visits[row]
            )
        return odds

    def posed(self, previous: int, row: int) -> float:
        if self._pool is None or self.step(previous, row) <= PLACES_FROM:
            return 0.0
        if (previous, row) not in self._posed:
            self._posed[previous, row] = pose_odds(self._pool, self.visits[previous], self.visits[row])
        return self._posed[previous, row]

    def _timing(self, rows: Rows) -> float:
        visits, last, total = self.visits, rows[0], 0.0
        for place, row in enumerate(rows[1:], 1):
            visit = visits[row]
            total += self.step(last, row) + self.posed(last, row)
            if visit.start_s <= visits[last].end_s:
                for earlier in rows[:place]:
                    if visit.start_s <= visits[earlier].end_s:
                        total += (
                            CLASH if visit.camera == visits[earlier].camera else self.alongside(earlier, row)
                        )
            if visit.end_s > visits[last].end_s:
                last = row
        return total + self.absence(last)
