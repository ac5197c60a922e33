"""Think about one visit: weigh the ways to regroup around it, and say how sure the best one is."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from reidstream.linking import moves
from reidstream.linking.candidates import HOPELESS, find_candidates
from reidstream.linking.evidence import Evidence, Rows
from reidstream.linking.gallery import place_of
from reidstream.linking.knowledge import Knowledge
from reidstream.linking.moves import Group, Move
from reidstream.linking.records import Origin, Reason, Visit, in_time

CONTESTANTS = 2
WINDOW = 10  # an identity is judged by so many of its visits, the nearest in time
RELUCTANCE = 0.7  # log odds by which a change must beat what has been announced


@dataclass(slots=True)
class _Option:
    move: Move
    candidate: int | None
    groups: list[Rows]
    gain: float = 0.0  # log odds against leaving everything as it is


class Review:
    def __init__(self, visit: Visit, time_s: float, known: Knowledge) -> None:
        self._visit = visit
        self._own = known.gallery.members[visit.identity] if visit.identity else [visit]
        identities, self.lookalike = find_candidates(visit, time_s, known)
        self._others = [known.gallery.members[identity] for identity in identities]
        self._own_near, *self._near = (_window(group, visit) for group in (self._own, *self._others))
        self._rivals = [moves.rival_of(visit, group) for group in self._near]
        visits = sorted((other for group in (self._own_near, *self._near) for other in group), key=in_time)
        self._rows = {id(other): row for row, other in enumerate(visits)}
        self._row = self._rows[id(visit)]
        self._evidence = Evidence(visits, time_s, known)
        self._standing = [self._as_rows(group) for group in (self._own_near, *self._near)]
        self._chosen: _Option
        self._options: dict[frozenset[Rows], _Option] = {}

        everyone = range(len(self._others))
        self._weigh([(move, None) for move in moves.ALONE] + [(m, c) for c in everyone for m in moves.PLAIN])
        self._weigh((move, candidate) for candidate in self._contestants() for move in moves.CONTESTED)

    def regrouping(self, reluctant: bool) -> list[Group] | None:
        """Whole identities' visits, grouped anew; None if they are best left as they are."""
        least = RELUCTANCE if reluctant and self._visit.identity else 0.0
        for option in sorted(self._options.values(), key=lambda option: -option.gain):
            if option.gain <= least:
                break
            others = [] if option.candidate is None else self._others[option.candidate]
            groups = [
                sorted(group, key=in_time)
                for group in self._apply(option.move, option.candidate, self._own, others)
            ]
            if moves.is_allowed([self._own, others], groups):
                self._chosen = option
                return groups
        self._chosen = next(iter(self._options.values()))
        return None

    def origins(self) -> tuple[Origin, ...]:
        """The visits that may have come just before. Learning from all keeps a mistake from sticking."""
        chances: dict[int | None, float] = defaultdict(float)
        for option, chance in self._chances():
            chances[self._evidence.previous(self._row, self._group_of(self._row, option))] += chance
        found = []
        for row, chance in chances.items():
            if row is not None and (weight := round(16 * chance) / 16):
                source = self._evidence.visits[row]
                found.append(Origin(source.camera, source.track, self._visit.start_s - source.end_s, weight))
        return tuple(found)

    def certainty(self) -> float:
        """The probability of the likeliest grouping."""
        return max(chance for _, chance in self._chances())

    def reasons(self) -> Iterable[tuple[Visit, Reason | None]]:
        """After `regrouping`: for this visit, and for those that come to follow another than before."""
        evidence, standing = self._evidence, next(iter(self._options.values()))
        chances = self._chances()
        for rows, looks in zip(
            self._chosen.groups, evidence.appearance(self._chosen.groups).tolist(), strict=True
        ):
            for row in rows if self._chosen is not standing else [self._row]:
                previous = evidence.previous(row, rows)
                if row != self._row and previous == evidence.previous(row, self._group_of(row, standing)):
                    continue
                visit = evidence.visits[row]
                if previous is None:
                    yield visit, None
                    continue
                source = evidence.visits[previous]
                chance = sum(chance for option, chance in chances if previous in self._group_of(row, option))
                timing = (
                    evidence.step(previous, row)
                    + evidence.alongside(previous, row)
                    - evidence.absence(previous)
                )
                figures = (
                    visit.start_s - source.end_s,
                    chance,
                    looks[row] + evidence.posed(previous, row),
                    timing,
                )
                yield visit, Reason(source.camera, *(round(figure, 3) for figure in figures))

    def _contestants(self) -> list[int]:
        """The candidates that the visit would suit if others gave way."""
        freed = [
            self._as_rows([other for other in group if other is not rival] + [self._visit])
            for group, rival in zip(self._near, self._rivals, strict=True)
        ]
        if not freed:
            return []
        fits = []
        for rows, looks in zip(freed, self._evidence.appearance(freed), strict=True):
            place = rows.index(self._row)
            previous = self._evidence.previous(self._row, rows)
            if previous is not None:
                fits.append(float(looks[self._row]) + self._evidence.step(previous, self._row))
            elif len(rows) > 1:
                fits.append(float(looks[rows[place + 1]]) + self._evidence.step(self._row, rows[place + 1]))
            else:
                fits.append(HOPELESS + 1 if len(self._own) > 1 else HOPELESS)
        ranked = sorted(range(len(fits)), key=lambda candidate: -fits[candidate])
        return [candidate for candidate in ranked[:CONTESTANTS] if fits[candidate] > HOPELESS]

    def _weigh(self, proposals: Iterable[tuple[Move, int | None]]) -> None:
        fresh = []
        for move, candidate in proposals:
            others = [] if candidate is None else self._near[candidate]
            groups = [self._as_rows(group) for group in self._apply(move, candidate, self._own_near, others)]
            untouched = [rows for place, rows in enumerate(self._standing[1:]) if place != candidate]
            if (outcome := frozenset(groups + untouched)) not in self._options:
                fresh.append(self._options.setdefault(outcome, _Option(move, candidate, groups)))
        self._evidence.weigh(self._standing + [rows for option in fresh for rows in option.groups])
        scores = self._evidence.scores
        for option in fresh:
            before = 0.0 if option.candidate is None else scores[self._standing[option.candidate + 1]]
            option.gain = sum(scores[rows] for rows in option.groups) - before - scores[self._standing[0]]

    def _apply(self, move: Move, candidate: int | None, own: Group, others: Group) -> list[Group]:
        rival = self._visit if candidate is None else self._rivals[candidate]
        return [group for group in move(own, others, self._visit, rival) if group]

    def _as_rows(self, group: Group) -> Rows:
        return tuple(sorted([self._rows[id(visit)] for visit in group]))

    def _group_of(self, row: int, option: _Option) -> Rows:
        return next(rows for rows in (*option.groups, *self._standing) if row in rows)

    def _chances(self) -> list[tuple[_Option, float]]:
        best = max(option.gain for option in self._options.values())
        odds = [
            (option, math.exp(option.gain - best))
            for option in self._options.values()
            if option.gain > best - 9
        ]
        total = sum(each for _, each in odds)
        return [(option, each / total) for option, each in odds]


def _window(group: Group, visit: Visit) -> Group:
    first = max(min(place_of(visit, group) - WINDOW * 2 // 3, len(group) - WINDOW), 0)
    return group[first : first + WINDOW]
