"""From a container's timestamps to capture times, and the choice of frames to analyse."""

import math
from collections import deque
from typing import NamedTuple

import av


class TimedFrame(NamedTuple):
    number: int  # from 1, in display order
    time_s: float
    frame: av.VideoFrame


class Timeline:
    """Seconds from the first frame, always rising, whatever the timestamps do."""

    def __init__(self, period_s: float, max_gap_s: float) -> None:
        self._period_s = period_s
        self._max_gap_s = max_gap_s
        self._borrowed_s = 0.0
        self._stamp_s: float | None = None
        self._time_s: float | None = None

    def advance(self, stamp_s: float | None, frames: int) -> float:
        """The time of a frame that comes `frames` after the last one."""
        step_s = frames * self._period_s
        if stamp_s is not None and self._stamp_s is not None:
            stamped_s = stamp_s - self._stamp_s
            if 0 < stamped_s < self._max_gap_s:
                repaid_s = min(self._borrowed_s, 0.9 * stamped_s)
                step_s, self._borrowed_s = stamped_s - repaid_s, self._borrowed_s - repaid_s
                self._period_s += 0.1 * (min(step_s / frames, 2 * self._period_s) - self._period_s)
            elif -3 * self._period_s < stamped_s <= 0:  # a stutter, not a new start
                self._borrowed_s = min(self._borrowed_s + step_s - stamped_s, 1.0)
        self._time_s = 0.0 if self._time_s is None else self._time_s + step_s
        self._stamp_s = stamp_s
        return round(self._time_s, 6)


class LiveClock:
    """Unix capture times with the camera's own spacing.

    The network only ever adds delay, so the quickest recent arrival gives the best offset between the
    camera's clock and ours. Forgetting older arrivals lets the offset follow a clock that drifts.
    """

    WINDOW_S = 15.0

    def __init__(self) -> None:
        self._offsets: deque[tuple[float, float]] = deque()  # (arrival, offset), both rising
        self._last_s = -math.inf

    def capture_time(self, stream_s: float, arrival_s: float) -> float:
        offset_s = arrival_s - stream_s
        while self._offsets and self._offsets[-1][1] >= offset_s:
            self._offsets.pop()
        self._offsets.append((arrival_s, offset_s))
        while self._offsets[0][0] < arrival_s - self.WINDOW_S:
            self._offsets.popleft()
        self._last_s = max(stream_s + self._offsets[0][1], self._last_s + 1e-4)
        return self._last_s


class Picker:
    """Takes `rate_hz` frames a second on average, from whichever frames are on offer."""

    def __init__(self, rate_hz: float) -> None:
        self.interval_s = 1 / rate_hz
        self._due_s = -math.inf

    def is_due(self, time_s: float) -> bool:
        # The slack keeps jitter from halving the rate of a camera that runs at just the rate asked for.
        return time_s >= self._due_s - 0.1 * self.interval_s

    def take(self, time_s: float) -> None:
        on_schedule = time_s - self._due_s < 0.75 * self.interval_s
        self._due_s = (self._due_s if on_schedule else time_s) + self.interval_s
