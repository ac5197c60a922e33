"""In which order the linker takes its messages, and when it ticks. The order follows from the data alone."""

import heapq
import math
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Generic, TypeVar

from reidstream.bus.cameras import Camera, Linked, unfinished_files
from reidstream.linking.linker import TICK_S
from reidstream.messages import Stamp

T = TypeVar("T")

# A live camera that lags the newest by more is left out of the watermark, and linked as it arrives.
LIVE_PATIENCE_S = 2.0
# Across a longer stretch without any message, the ticks in the middle are skipped.
MOST_TICKS = 60


class Watermark(Generic[T]):
    """`linked` is the caller's, who updates it with each item before asking for the next."""

    def __init__(self, cameras: dict[str, Camera], linked: dict[str, Linked], ticked_s: float | None) -> None:
        self.cameras, self._linked = cameras, linked
        self.ticked_s = ticked_s
        self._queues: dict[str, deque[tuple[Stamp, T]]] = defaultdict(deque)

    def add(self, stamp: Stamp, item: T) -> None:
        self._queues[stamp.camera].append((stamp, item))

    def due(self) -> Iterator[T | float]:
        """Items, and between them the times of ticks. Live items never wait; files merge in time order."""
        for name in list(self._queues):
            yield from self._unordered(name)
        live_s = self._live_mark()
        files = [(self._next_time(camera), camera.name) for camera in self._files()]
        heapq.heapify(files)
        while files and files[0][0] <= live_s and self._queues.get(name := files[0][1]):
            stamp, item = self._queues[name].popleft()
            yield from self._ticks(stamp.time_s)
            yield item
            if self._linked[name].finished(camera := self.cameras[name]):
                heapq.heappop(files)
            else:
                heapq.heapreplace(files, (self._next_time(camera), name))
        if math.isfinite(live_s):
            yield from self._ticks(min(live_s, files[0][0]) if files else live_s)

    def is_quiet(self) -> bool:
        """No file is under way and no live camera is online."""
        return not any(state.online for state in self._linked.values()) and not self._files()

    def _files(self) -> list[Camera]:
        return unfinished_files(self.cameras.values(), self._linked)

    def _unordered(self, name: str) -> Iterator[T]:
        """Live items, and what is left of an epoch that is over."""
        queue, camera = self._queues[name], self.cameras.get(name)
        while queue and (camera is None or camera.live or queue[0][0].epoch != camera.epoch):
            yield queue.popleft()[1]
        if not queue:
            del self._queues[name]

    def _next_time(self, camera: Camera) -> float:
        """The time of the file's next message, or the earliest that it can have."""
        if queue := self._queues.get(camera.name):
            return queue[0][0].time_s
        last = self._linked.get(camera.name, Linked()).stamp
        return last.time_s if last and last.epoch == camera.epoch else camera.start_s

    def _live_mark(self) -> float:
        times_s = [s.stamp.time_s for s in self._linked.values() if s.online and s.stamp and s.stamp.live]
        limit_s = max(times_s, default=0.0) - LIVE_PATIENCE_S
        return min((time_s for time_s in times_s if time_s >= limit_s), default=math.inf)

    def _ticks(self, until_s: float) -> Iterator[float]:
        last_s = math.floor(until_s / TICK_S) * TICK_S
        # Files run ahead of the clock, so a live camera that comes after them takes time back.
        if self.ticked_s is None or last_s < self.ticked_s - 2 * LIVE_PATIENCE_S:
            self.ticked_s = last_s
        for count in range(1, MOST_TICKS + 1):
            if self.ticked_s >= last_s:
                break
            self.ticked_s = last_s if count == MOST_TICKS else self.ticked_s + TICK_S
            yield self.ticked_s
