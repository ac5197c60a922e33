"""Give regrouped visits their identities, and say what a tick changed in the end."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec.structs import asdict

from reidstream.linking.gallery import Gallery
from reidstream.linking.moves import Group
from reidstream.linking.records import Decision, TrackKey, Visit, in_time


class Announcements:
    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery
        self._before: dict[TrackKey, int | None] = {}
        self._created: set[int] = set()

    def regroup(self, groups: Sequence[Group]) -> None:
        """An identity follows its pinned visits, or else most of its visits. A merge keeps the older one."""
        claims = sorted(
            (
                not any(v.pinned and v.identity == identity for v in group),
                identity,
                -count,
                in_time(group[0]),
                place,
            )
            for place, group in enumerate(groups)
            for identity, count in Counter(visit.identity for visit in group if visit.identity).items()
        )
        if len(groups) > 1:
            claims.sort(key=lambda claim: (claim[0], claim[2]))
        names: dict[int, int] = {}
        for _, identity, _, _, place in claims:
            if place not in names and identity not in names.values():
                names[place] = identity
        for place, group in enumerate(groups):
            if place not in names:
                names[place] = self._gallery.new_identity()
                self._created.add(names[place])
            for visit in group:
                if visit.identity != names[place]:
                    self._before.setdefault(visit.key, visit.identity)
                    self._gallery.assign(visit, names[place])

    def decisions(self) -> list[Decision]:
        """Only the net changes: a visit that moved twice is announced once."""
        gallery = self._gallery
        moved = sorted(
            (visit for key, was in self._before.items() if (visit := gallery.visits[key]).identity != was),
            key=in_time,
        )
        left: dict[int | None, list[Visit]] = defaultdict(list)
        for visit in moved:
            left[self._before[visit.key]].append(visit)
        found, unannounced = [], set(self._created)
        for visit in moved:
            was, now = self._before[visit.key], visit.identity or 0
            why = asdict(visit.reason) if visit.reason else {}
            if now in unannounced:
                unannounced.remove(now)
                found.append(Decision("identity.created", *visit.key, now))
            elif was is None:
                found.append(Decision("identity.matched", *visit.key, now, **why))
            if was is None:
                continue
            last = was not in gallery.members and visit is left[was][-1]
            if was in gallery.members or len(left[was]) == 1 or any(v.identity != now for v in left[was]):
                retired = (was,) if last else ()
                found.append(Decision("identity.revised", *visit.key, now, was, retired=retired, **why))
            elif last:
                found.append(Decision("identity.merged", identity=now, retired=(was,), remaining=(now,)))
        return found
