"""When the linker thinks about which visit."""

import heapq
from collections.abc import Iterator

from reidstream.linking.gallery import Gallery
from reidstream.linking.records import Visit

FIRST_LOOK_S = 1.0  # with the tick, an answer comes within 1.5 s of a track's start
LONGEST_OPEN_S = 30.0
FIRST_AFTER_S = 8.0
LAST_AFTER_S = 3600.0
SURE = 0.98


class Agenda:
    """A visit is looked at ever more rarely while it lasts, at its end, and ever more rarely after."""

    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery
        self._heap = [
            (visit.due_s, visit.key) for visit in gallery.visits.values() if visit.due_s is not None
        ]
        heapq.heapify(self._heap)

    def bring_forward(self, visit: Visit, due_s: float) -> None:
        if visit.due_s is None or due_s < visit.due_s:
            visit.due_s = due_s
            heapq.heappush(self._heap, (due_s, visit.key))
            self._gallery.save(visit)

    def postpone(self, visit: Visit, time_s: float, certainty: float) -> None:
        """After a look."""
        self._gallery.save(visit)
        away_s = time_s - visit.end_s
        if not visit.ended and away_s < LONGEST_OPEN_S:
            wait_s = (time_s - visit.start_s) * (1 if certainty < SURE or not visit.code else 3)
            self.bring_forward(visit, time_s + min(max(wait_s, FIRST_LOOK_S), LONGEST_OPEN_S))
        else:
            wait_s = max(away_s * 3, FIRST_AFTER_S) * (1 if certainty < SURE else 4)
            if away_s + wait_s < LAST_AFTER_S:
                self.bring_forward(visit, time_s + wait_s)

    def next_due_s(self) -> float | None:
        while self._heap:
            due_s, key = self._heap[0]
            if (visit := self._gallery.visits.get(key)) and visit.due_s == due_s:
                return due_s
            heapq.heappop(self._heap)
        return None

    def take_due(self, time_s: float) -> Iterator[tuple[Visit, float]]:
        """Takes each visit off the agenda, with the time for which it was due."""
        while (due_s := self.next_due_s()) is not None and due_s <= time_s:
            visit = self._gallery.visits[heapq.heappop(self._heap)[1]]
            visit.due_s = None
            yield visit, due_s
