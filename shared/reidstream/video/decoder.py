"""Packets to numbered, timed frames, decoding no more of them than the analysed rate needs."""

import heapq
import math
import time
from collections import deque
from collections.abc import Iterator
from typing import TypeAlias

import av
from av.container import InputContainer
from av.format import Flags

from reidstream.video.bitstream import Inspector, Role
from reidstream.video.pictures import MAX_PIXELS
from reidstream.video.timing import TimedFrame, Timeline

VideoPacket: TypeAlias = "av.Packet[av.VideoStream]"

# Joined transport streams jump anywhere. Other files pause only when the recording did.
_MAX_JOINED_GAP_S, _MAX_GAP_S = 10.0, 24 * 3600.0
# Nothing is skipped this many packets before damage or the end, where only FFmpeg knows what it will show.
_LOOKAHEAD = 8


class Decoder:
    """Numbers frames as a full decode would, although disposable ones are left out.

    Places in display order are (key frames so far, order since that key frame), which survives timestamps
    that start again.
    """

    def __init__(
        self,
        container: InputContainer,
        stream: av.VideoStream,
        interval_s: float,
        *,
        live: bool,
        scaled: bool,
    ) -> None:
        self._codec = stream.cctx
        self._codec.thread_count = 1
        self._codec.copy_opaque = True
        # Only B-frames go without the loop filter. In the others the error adds up from frame to frame:
        # at 1.5 Mbit/s and 1080p, people came out 30 dB from their true picture, where JPEG leaves 37.
        self._codec.options = {
            "max_pixels": str(MAX_PIXELS),
            "skip_loop_filter": "bidir" if scaled else "none",
        }
        self._inspector = Inspector(self._codec)
        self._interval_s = interval_s
        self._tick_s = float(stream.time_base or 0)
        flags = Flags(container.format.flags)
        raw = Flags.no_timestamps in flags
        rate_hz = float((raw and self._codec.framerate) or stream.average_rate or stream.guessed_rate or 0)
        self._period_s = 1 / rate_hz if 0.01 < rate_hz < 1000 else 0.04
        self._timeline = Timeline(
            self._period_s, _MAX_JOINED_GAP_S if Flags.ts_discont in flags else _MAX_GAP_S
        )
        # FFmpeg makes up 25 frames a second for these.
        self._stamp_on_arrival = live and (raw or "jpeg" in container.format.name)
        self._lookahead = 0 if live else _LOOKAHEAD
        self._ahead: deque[tuple[VideoPacket, Role | None]] = deque()
        self._group = 0
        self._key_order = 0
        self._skipped: list[tuple[int, int]] = []  # heap of places
        self._stamps: list[tuple[int, float]] = []  # heap of (group, seconds), one for each frame to come
        self._last_stamp_s = -math.inf
        self._stamps_in_display_order = False  # proved once they step back; AVI's never do
        self._sound_from_group = 1  # after damage, all is decoded until a key frame comes out whole
        self._sound = False
        self._sent_s = 0.0
        self._undecoded_s = 0.0
        self.number = 0
        self.time_s = 0.0
        self.damaged = 0  # frames lost or patched up so far
        self.damaged_s = (0.0, 0.0)  # the first and the last of them

    def decode(self, packet: VideoPacket) -> Iterator[TimedFrame]:
        self._ahead.append((packet, self._inspector.inspect(packet)))
        if len(self._ahead) > self._lookahead:
            clear = all(role and not (role.follows_loss or each.is_corrupt) for each, role in self._ahead)
            yield from self._take(*self._ahead.popleft(), may_skip=clear)

    def flush(self) -> Iterator[TimedFrame]:
        while self._ahead:
            yield from self._take(*self._ahead.popleft(), may_skip=False)
        try:
            frames = self._codec.decode(None)
        except av.FFmpegError:
            self.note_damage()
        else:
            yield from map(self._place, frames)

    def note_damage(self) -> None:
        self.damaged_s = (self.damaged_s[0] if self.damaged else self.time_s, self.time_s)
        self.damaged += 1
        self._sound = False
        self._sound_from_group = self._group + 1

    def _take(self, packet: VideoPacket, role: Role | None, *, may_skip: bool) -> Iterator[TimedFrame]:
        if packet.is_keyframe:
            self._group += 1
            self._key_order = role.order if role else 0
        if role and role.follows_loss and self.number:
            self.note_damage()
        stamp_s = self._seconds(packet.pts if packet.pts is not None else packet.dts)
        frames = []
        if self._can_skip(packet, role) and role and may_skip:
            heapq.heappush(self._skipped, (self._group, role.order))
        else:
            self._undecoded_s = 0.0
            packet.opaque = (self._group, role.order if role else None)
            try:
                frames = self._codec.decode(packet)
            except av.FFmpegError:
                if self.number:  # A recording may begin between two key frames.
                    self.note_damage()
                return
        if stamp_s is not None and not packet.is_discard:
            heapq.heappush(self._stamps, (self._group, stamp_s))
            self._stamps_in_display_order |= stamp_s < self._last_stamp_s and not packet.is_keyframe
            self._last_stamp_s = stamp_s
        yield from map(self._place, frames)

    def _seconds(self, ticks: int | None) -> float | None:
        if self._stamp_on_arrival:
            return time.monotonic()
        return None if ticks is None else ticks * self._tick_s

    def _can_skip(self, packet: VideoPacket, role: Role | None) -> bool:
        """Whether the frames on either side are still within the analysed interval without this one."""
        step_s = self._period_s
        if (sent_s := self._seconds(packet.dts)) is not None:
            step_s, self._sent_s = abs(sent_s - self._sent_s), sent_s
        self._undecoded_s += step_s
        return (
            role is not None
            and role.disposable
            and role.order >= self._key_order  # One shown before its key frame may be undecodable.
            and self._sound
            and not packet.is_discard
            and self._undecoded_s + step_s <= 1.05 * self._interval_s
        )

    def _place(self, frame: av.VideoFrame) -> TimedFrame:
        group, order = frame.opaque if isinstance(frame.opaque, tuple) else (0, None)
        if frame.is_corrupt:
            self.note_damage()
        elif group >= self._sound_from_group:
            self._sound = True
        passed = 1
        while self._skipped and self._skipped[0] < ((group,) if order is None else (group, order)):
            passed += 1
            self._next_stamp(heapq.heappop(self._skipped)[0])
        self.number += passed
        stamp_s = self._next_stamp(group)
        if frame.pts is not None and (self._stamps_in_display_order or not self._codec.has_b_frames):
            stamp_s = self._seconds(frame.pts)
        self.time_s = self._timeline.advance(stamp_s, passed)
        return TimedFrame(self.number, self.time_s, frame)

    def _next_stamp(self, group: int) -> float | None:
        """The earliest unused timestamp: right even where the container gave them in decoding order."""
        while self._stamps and self._stamps[0][0] < group:
            heapq.heappop(self._stamps)
        return heapq.heappop(self._stamps)[1] if self._stamps else None
