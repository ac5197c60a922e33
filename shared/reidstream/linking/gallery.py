"""The visits and their identities, with a note of what has changed."""

from bisect import insort
from collections.abc import Iterable

from reidstream.errors import ReidstreamError
from reidstream.linking.records import TrackKey, Visit


def in_time(visit: Visit) -> tuple[float, str, int]:
    """The one order in which visits are ever taken, so that a restart changes nothing."""
    return visit.start_s, visit.camera, visit.track


class Gallery:
    def __init__(self, visits: Iterable[Visit]) -> None:
        self.visits = {visit.key: visit for visit in sorted(visits, key=in_time)}
        self.members: dict[int, list[Visit]] = {}
        self.changed_visits: dict[TrackKey, Visit | None] = {}
        self.changed_identities: set[int] = set()
        for visit in self.visits.values():
            if visit.identity is not None:
                self.members.setdefault(visit.identity, []).append(visit)

    def existing(self, identity: int) -> list[Visit]:
        if identity not in self.members:
            raise ReidstreamError(
                f"There is no identity {identity}: it may have been merged or have expired."
            )
        return list(self.members[identity])

    def save(self, visit: Visit) -> None:
        self.visits[visit.key] = self.changed_visits[visit.key] = visit

    def assign(self, visit: Visit, identity: int) -> None:
        self._leave(visit)
        visit.identity = identity
        insort(self.members.setdefault(identity, []), visit, key=in_time)
        self.changed_identities.add(identity)
        self.save(visit)

    def drop(self, visit: Visit) -> None:
        self._leave(visit)
        del self.visits[visit.key]
        self.changed_visits[visit.key] = None

    def _leave(self, visit: Visit) -> None:
        if visit.identity is not None:
            self.changed_identities.add(visit.identity)
            if others := [other for other in self.members[visit.identity] if other is not visit]:
                self.members[visit.identity] = others
            else:
                del self.members[visit.identity]
