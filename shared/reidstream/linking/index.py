"""Every decided visit as a row of arrays, to find the few worth a close look among very many."""

import numpy as np

from reidstream.arrays import Floats
from reidstream.linking.records import TrackKey, Visit, in_time
from reidstream.linking.routes import Routes

WORDS = 4
BITS = 64 * WORDS
NEAR_S = 600.0
MOST_ROWS = 20
_UNDESCRIBED = BITS * 2 // 5  # without vectors, a visit ranks as a middling likeness


def sign_code(centred: Floats) -> bytes:
    """The share of differing bits between two codes estimates the angle between their vectors."""
    folded = np.resize(centred, (-(-len(centred) // BITS), BITS)).sum(0)
    return np.packbits(folded > 0).tobytes()


class Index:
    """Nothing that it returns depends on which row a visit has."""

    def __init__(self) -> None:
        self._rows: dict[TrackKey, int] = {}
        self._visits: list[Visit] = []
        self._cameras: dict[str, int] = {}
        self._codes = np.zeros((WORDS, 64), np.uint64)
        self._spans_s = np.zeros((2, 64))
        self._labels = np.zeros((3, 64), np.int64)  # identity, camera, whether it has a code

    def put(self, visit: Visit) -> None:
        row = self._rows.setdefault(visit.key, len(self._visits))
        if row == len(self._visits):
            self._visits.append(visit)
        if row == self._codes.shape[1]:
            self._codes, self._spans_s = np.tile(self._codes, 2), np.tile(self._spans_s, 2)
            self._labels = np.tile(self._labels, 2)
        if visit.code:
            self._codes[:, row] = np.frombuffer(visit.code, np.uint64)
        self._spans_s[:, row] = visit.start_s, visit.end_s
        camera = self._cameras.setdefault(visit.camera, len(self._cameras))
        self._labels[:, row] = visit.identity or 0, camera, bool(visit.code)

    def extend(self, visit: Visit) -> None:
        """The quick way to follow a visit whose end alone has moved."""
        if (row := self._rows.get(visit.key)) is not None:
            self._spans_s[1, row] = visit.end_s

    def remove(self, visit: Visit) -> None:
        if (row := self._rows.pop(visit.key, None)) is not None and (last := self._visits.pop()) is not visit:
            self._visits[row], self._rows[last.key] = last, row
            self.put(last)

    def shortlist(self, visit: Visit, odds_per_cosine: float, routes: Routes) -> list[Visit]:
        """Other identities' likeliest visits, by a rough guess at looks and timing, in time order."""
        count = len(self._visits)
        identities, cameras, coded = self._labels[:, :count]
        starts_s, ends_s = self._spans_s[:, :count]
        differing = np.zeros(count, np.uint16)
        for word, column in zip(np.frombuffer(visit.code, np.uint64), self._codes, strict=False):
            differing += np.bitwise_count(column[:count] ^ word)
        differing[(coded == 0) | (not visit.code)] = _UNDESCRIBED
        wanted = (ends_s > visit.start_s - NEAR_S) & (starts_s < visit.end_s + NEAR_S)
        if visit.code:
            so_far = np.bincount(differing).cumsum()
            wanted |= differing <= min(int(so_far.searchsorted(4 * MOST_ROWS)), _UNDESCRIBED - 1)
        rows = np.flatnonzero(wanted)
        rows = rows[identities[rows] != (visit.identity or 0)]
        if len(rows) > MOST_ROWS:
            since_s, until_s = visit.start_s - ends_s[rows], starts_s[rows] - visit.end_s
            rates = routes.rough_rates(self._cameras, cameras[rows], visit.camera, since_s, until_s)
            guesses = (np.log(rates) - np.pi * odds_per_cosine / BITS * differing[rows]).round(3)
            rows = rows[guesses >= np.partition(guesses, -MOST_ROWS)[-MOST_ROWS]]
        return sorted((self._visits[row] for row in rows.tolist()), key=in_time)[-2 * MOST_ROWS :]
