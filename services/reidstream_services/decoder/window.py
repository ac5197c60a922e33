"""One camera's messages in flight: bounded in number, and each one seen through to a result."""

import time
from collections import deque
from dataclasses import dataclass

from reidstream.bus.cameras import Camera, Progress, read_tracked
from reidstream.bus.frames import is_queued, publish_frame, publish_result, withdraw
from reidstream.bus.site import Site
from reidstream.bus.workers import is_led
from reidstream.messages import Frame, Position, Result

# A message that the tracker still lacks after this long is looked into.
OVERDUE_S = 1.5


class Rewound(Exception):
    """Redis has lost steps that were thought done, or another decoder has had the camera meanwhile."""


@dataclass
class Flight:
    message: Frame | Result
    sent: float
    entry_id: bytes | None = None


class Window:
    def __init__(self, site: Site, camera: Camera, size: int) -> None:
        self._site, self._camera, self._size = site, camera, size
        self._progress = Progress(site, camera)
        self._flights: deque[Flight] = deque()
        self._next_check = 0.0
        self.seq = self._tracked_seq()  # the last one that needs no sending

    @property
    def in_flight(self) -> int:
        return self.seq - self._progress.seq

    def has_room(self, *, wait: bool, size: int | None = None) -> bool:
        size = size or self._size
        if self.in_flight >= size:
            self._progress.refresh(wait=wait)
            while self._flights and self._flights[0].message.stamp.seq <= self._progress.seq:
                self._flights.popleft()
        if self.in_flight >= size and time.monotonic() >= self._next_check:
            self._next_check = time.monotonic() + 0.25
            self._mend()
        return self.in_flight < size

    def send(self, message: Frame | Result) -> None:
        """Safe to repeat."""
        if message.stamp.seq > self.seq:
            self.seq = message.stamp.seq
            self._flights.append(Flight(message, time.monotonic()))
        self._publish(self._flights[-1])

    def _publish(self, flight: Flight) -> None:
        flight.sent = time.monotonic()
        if isinstance(flight.message, Frame):
            flight.entry_id = publish_frame(self._site, flight.message)
        else:
            publish_result(self._site, flight.message)

    def _mend(self) -> None:
        """Fill the gap that holds the tracker up: send a file's frame again, and give a live one up."""
        now, tracked = time.monotonic(), self._tracked_seq()
        missing = [flight for flight in self._flights if flight.message.stamp.seq > tracked]
        if tracked + len(missing) < self.seq:
            raise Rewound
        if not missing or now - missing[0].sent < OVERDUE_S or not is_led(self._site, "tracker"):
            return
        if not self._camera.live and missing[0].entry_id and is_queued(self._site, missing[0].entry_id):
            return  # the pool is slow, and nothing is lost
        for flight in missing:
            if flight.entry_id and self._camera.live:
                late, flight.entry_id = flight.entry_id, None
                flight.message = Result(stamp=flight.message.stamp, kind="dropped", cause="late")
                self._publish(flight)
                withdraw(self._site, late)
            elif not (flight.entry_id and is_queued(self._site, flight.entry_id)):
                self._publish(flight)

    def _tracked_seq(self) -> int:
        position = read_tracked(self._site, self._camera.name).position
        if position.epoch > self._camera.epoch:
            raise Rewound
        return max(position, Position(self._camera.epoch, 0)).seq
