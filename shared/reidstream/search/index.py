"""One row for each stored visit, in memory, so that a search reads only its shortlist from Redis."""

from collections.abc import Iterable, Sequence

import numpy as np

from reidstream.arrays import Floats, Ints, Mask
from reidstream.bus.gallery import track_key
from reidstream.linking.comparison import Comparison
from reidstream.linking.records import TrackKey, Visit
from reidstream.linking.views import summary
from reidstream.scope import Scope
from reidstream.search.head import TRAITS, TextHead

_FACTS = np.dtype(
    [("identity", "i8"), ("camera", "i4"), ("start_s", "f8"), ("end_s", "f8"), ("written_ms", "f8")]
)
_RECENTRED_AT_ONCE = 2000


class Index:
    """A row that is free, undecided or without vectors has identity 0."""

    def __init__(self, dimension: int, comparison: Comparison, head: TextHead | None) -> None:
        self._head, self._comparison = head, comparison
        self._rows: dict[bytes, int] = {}
        self._members: list[bytes] = []  # by row; empty where it is free
        self._free: list[int] = []
        self._cameras: dict[str, int] = {}
        self._stale, self._next_stale = 0, 0
        one = np.ones((1, dimension), np.float32)
        self._facts = np.zeros(0, _FACTS)
        self._means = np.zeros((0, dimension), np.float16)
        self._points = np.zeros((0, comparison.centre(one, None).shape[1]), np.float32)
        self._traits = np.zeros((0, len(TRAITS) if head else 0), np.float32)

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def members(self) -> list[bytes]:
        return list(self._rows)

    @property
    def points(self) -> Floats:
        """(N, E) centred unit rows."""
        return self._points[: len(self._members)]

    @property
    def traits(self) -> Floats:
        return self._traits[: len(self._members)]

    @property
    def identities(self) -> Ints:
        return self._facts["identity"][: len(self._members)]

    def track(self, row: int) -> TrackKey:
        return track_key(self._members[row])

    def put(self, entries: Sequence[tuple[bytes, float, Visit | None]]) -> None:
        """Each is a member, the time of its last write, and its record if that could be read."""
        rows = [self._row_for(member) for member, _, _ in entries]
        self._reserve(len(self._members))
        self._erase(rows)
        self._facts["written_ms"][rows] = [written_ms for _, written_ms, _ in entries]
        described = []
        for row, (_, written_ms, visit) in zip(rows, entries, strict=True):
            if visit and visit.identity and visit.weights:
                camera = self._cameras.setdefault(visit.camera, len(self._cameras))
                self._facts[row] = visit.identity, camera, visit.start_s, visit.end_s, written_ms
                described.append((row, summary(visit)[0]))
        if described:
            filled, means = map(np.array, zip(*described, strict=True))
            self._means[filled] = means
            if self._head:
                self._traits[filled] = self._head.chances(means)
            self._centre(filled)

    def drop(self, members: Iterable[bytes]) -> None:
        rows = [self._rows.pop(member) for member in members]
        for row in rows:
            self._members[row] = b""
        self._free += rows
        self._erase(rows)

    def written_before(self, time_ms: float) -> list[bytes]:
        written_ms = self._facts["written_ms"]
        return [self._members[row] for row in np.flatnonzero((written_ms > 0) & (written_ms < time_ms))]

    def blank(self, time_ms: float) -> None:
        """Erase what is known of the visits last written before then, and go on counting them."""
        rows = np.flatnonzero((self._facts["written_ms"] < time_ms) & (self._facts["identity"] > 0))
        written_ms = self._facts["written_ms"][rows]
        self._erase(rows.tolist())
        self._facts["written_ms"][rows] = written_ms

    def follow(self, comparison: Comparison) -> None:
        """The cameras' means have moved: `catch_up` will centre every row anew."""
        self._comparison, self._stale = comparison, len(self._members)

    def catch_up(self) -> None:
        """A part at a time. The means of a site that has many visits hardly move."""
        if count := min(self._stale, _RECENTRED_AT_ONCE):
            rows = (self._next_stale + np.arange(count)) % len(self._members)
            self._centre(rows[self._facts["identity"][rows] > 0])
            self._stale, self._next_stale = self._stale - count, int(rows[-1]) + 1

    def within(self, scope: Scope) -> Mask:
        facts = self._facts[: len(self._members)]
        chosen: Mask = facts["identity"] > 0
        if scope != Scope():
            cameras = np.array(
                [not scope.cameras or name in scope.cameras for name in self._cameras] or [False]
            )
            chosen &= cameras[facts["camera"]] & (facts["end_s"] >= scope.since_s)
            chosen &= facts["start_s"] <= scope.until_s
        return chosen

    def _row_for(self, member: bytes) -> int:
        if member not in self._rows:
            if not self._free:
                self._free.append(len(self._members))
                self._members.append(b"")
            self._rows[member] = row = self._free.pop()
            self._members[row] = member
        return self._rows[member]

    def _reserve(self, count: int) -> None:
        def grown(old: np.ndarray) -> np.ndarray:
            new = np.zeros((2 * count, *old.shape[1:]), old.dtype)  # pages cost nothing until they are used
            new[: len(old)] = old
            return new

        if count > len(self._facts):
            self._facts, self._means, self._points, self._traits = map(grown, self._columns())

    def _erase(self, rows: list[int]) -> None:
        for column in self._columns():
            column[rows] = 0

    def _columns(self) -> tuple[np.ndarray, ...]:
        return self._facts, self._means, self._points, self._traits

    def _centre(self, rows: Ints) -> None:
        names, cameras = list(self._cameras), self._facts["camera"][rows]
        for camera in np.unique(cameras):
            some = rows[cameras == camera]
            self._points[some] = self._comparison.centre(self._means[some], names[camera])
