"""The visits and their identities, with a note of what has changed."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable, Sequence

from reidstream.errors import NotFound
from reidstream.linking.index import Index
from reidstream.linking.learned import Learned
from reidstream.linking.records import TrackKey, Visit, in_time

ARRIVALS = 10  # on each side of a visit, to measure its camera's pace


def clash(first: Visit, second: Visit) -> bool:
    """One camera saw both at once, so they are two people."""
    return first.camera == second.camera and first.start_s <= second.end_s and second.start_s <= first.end_s


def clashes(visits: Sequence[Visit]) -> int:
    """How many of these visits, in time order, start while their camera still sees an earlier one."""
    ends_s: dict[str, float] = {}
    count = 0
    for visit in visits:
        end_s = ends_s.get(visit.camera)
        count += end_s is not None and visit.start_s <= end_s
        ends_s[visit.camera] = visit.end_s if end_s is None else max(end_s, visit.end_s)
    return count


def place_of(visit: Visit, visits: Sequence[Visit]) -> int:
    """Where the visit is, or would be, among visits in time order."""
    return bisect_left(visits, in_time(visit), key=in_time)


class Gallery:
    def __init__(self, visits: Iterable[Visit], learned: Learned) -> None:
        self.visits: dict[TrackKey, Visit] = {}
        self.members: dict[int, list[Visit]] = {}  # these and `by_camera` are in time order
        self.by_camera: dict[str, list[Visit]] = defaultdict(list)
        self.index = Index()
        self.changed_visits: dict[TrackKey, Visit | None] = {}
        self.changed_identities: set[int] = set()
        self._learned = learned
        self._last_identity = learned.read_one("last-identity", int) or 0
        for visit in sorted(visits, key=in_time):
            self.visits[visit.key] = visit
            self.by_camera[visit.camera].append(visit)
            if visit.identity is not None:
                self.members.setdefault(visit.identity, []).append(visit)
                self.index.put(visit)
        self._identities = sorted(self.members)
        self._last_identity = max([self._last_identity, *self._identities[-1:]])

    def newest_people(self, count: int) -> list[Visit]:
        """The latest visit of each of the newest identities."""
        return [self.members[identity][-1] for identity in self._identities[-count:]]

    def existing(self, identity: int) -> list[Visit]:
        if identity not in self.members:
            raise NotFound(f"there is no identity {identity}: it may have been merged, or have expired.")
        return list(self.members[identity])

    def new_identity(self) -> int:
        self._last_identity += 1
        self._learned.write(self._last_identity, "last-identity")
        return self._last_identity

    def add(self, visit: Visit) -> None:
        self.visits[visit.key] = visit
        insort(self.by_camera[visit.camera], visit, key=in_time)

    def save(self, visit: Visit) -> None:
        self.changed_visits[visit.key] = visit

    def assign(self, visit: Visit, identity: int) -> None:
        self._leave(visit)
        visit.identity = identity
        if identity not in self.members:
            insort(self._identities, identity)
        insort(self.members.setdefault(identity, []), visit, key=in_time)
        self.changed_identities.add(identity)
        self.index.put(visit)
        self.save(visit)

    def drop(self, visit: Visit) -> None:
        self._leave(visit)
        self.index.remove(visit)
        del self.by_camera[visit.camera][place_of(visit, self.by_camera[visit.camera])]
        del self.visits[visit.key]
        self.changed_visits[visit.key] = None

    def arrival_rate(self, visit: Visit, time_s: float) -> float:
        """Tracks that start per second in the visit's camera, around its start."""
        visits = self.by_camera[visit.camera]
        place = place_of(visit, visits)
        before, after = min(place, ARRIVALS), min(len(visits) - 1 - place, ARRIVALS)
        # A camera with few visits has been watching for at least as long as any other.
        watched = [visits[place - before : place]] if before == ARRIVALS else self.by_camera.values()
        before_s = visit.start_s - min(each[0].start_s for each in watched if each)
        after_s = (visits[place + after].start_s if after == ARRIVALS else time_s) - visit.start_s
        both = (before + after + 1) / (before_s + max(after_s, 0) + 10)
        # At the start of a rush, the quiet night before says little.
        return max(both, 0.5 * (after + 1) / (max(after_s, 0) + 60), 1e-3)

    def _leave(self, visit: Visit) -> None:
        if visit.identity is not None:
            self.changed_identities.add(visit.identity)
            members = self.members[visit.identity]
            del members[place_of(visit, members)]
            if not members:
                del (
                    self.members[visit.identity],
                    self._identities[bisect_left(self._identities, visit.identity)],
                )
