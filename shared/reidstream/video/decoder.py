"""Packets to numbered, timed frames, decoding no more of them than the analysed rate needs."""

import heapq
import time
from collections.abc import Iterator

import av
from av.container import InputContainer
from av.format import Flags

from reidstream.video.bitstream import Inspector, Role
from reidstream.video.pictures import MAX_PIXELS
from reidstream.video.timing import TimedFrame, Timeline

# Joined transport streams jump anywhere; other files pause only when the recording did.
_MAX_GAP_S = {True: 10.0, False: 24 * 3600.0}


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
        deblock: bool,
    ) -> None:
        self._codec = stream.codec_context
        self._codec.thread_count = 1
        self._codec.copy_opaque = True
        self._codec.options = {"max_pixels": str(MAX_PIXELS)} | (
            {} if deblock else {"skip_loop_filter": "all"}
        )
        self._inspector = Inspector(self._codec)
        self._interval_s = interval_s
        self._tick_s = float(stream.time_base or 0)
        rate_hz = float(stream.average_rate or stream.guessed_rate or 0)
        self._period_s = 1 / rate_hz if 0.01 < rate_hz < 1000 else 0.04
        flags = Flags(container.format.flags)
        self._timeline = Timeline(self._period_s, _MAX_GAP_S[Flags.ts_discont in flags])
        # FFmpeg makes up 25 frames a second for these.
        self._stamp_on_arrival = live and (Flags.no_timestamps in flags or "jpeg" in container.format.name)
        self._group = 0
        self._key_order = 0
        self._skipped: list[tuple[int, int]] = []  # heap of places
        self._stamps: list[tuple[int, float]] = []  # heap of (group, seconds), one for each frame to come
        self._sound_from_group = 1  # after damage, all is decoded until a key frame comes out whole
        self._sound = False
        self._sent_s = 0.0
        self._undecoded_s = 0.0
        self.number = 0
        self.time_s = 0.0
        self.damaged = 0  # frames lost or patched up so far

    def decode(self, packet: "av.Packet[av.VideoStream]", *, last: bool = False) -> Iterator[TimedFrame]:
        role = self._inspector.inspect(packet)
        if packet.is_keyframe:
            self._group += 1
            self._key_order = role.order if role else 0
        ticks = packet.pts if packet.pts is not None else packet.dts
        stamp_s = (
            time.monotonic() if self._stamp_on_arrival else None if ticks is None else ticks * self._tick_s
        )
        place = (self._group, role.order if role else None)
        frames = []
        if self._can_skip(packet, role) and role and not last:
            heapq.heappush(self._skipped, (self._group, role.order))
        else:
            self._undecoded_s = 0.0
            packet.opaque = place
            try:
                frames = self._codec.decode(packet)
            except av.FFmpegError:
                self._note_damage()
                return
        if stamp_s is not None and not packet.is_discard:
            heapq.heappush(self._stamps, (self._group, stamp_s))
        yield from map(self._place, frames)

    def flush(self) -> Iterator[TimedFrame]:
        try:
            frames = self._codec.decode(None)
        except av.FFmpegError:
            self._note_damage()
        else:
            yield from map(self._place, frames)

    def _can_skip(self, packet: "av.Packet[av.VideoStream]", role: Role | None) -> bool:
        """Whether the frames on either side are still within the analysed interval without this one."""
        step_s = self._period_s
        if self._stamp_on_arrival or packet.dts is not None:
            sent_s = time.monotonic() if self._stamp_on_arrival else (packet.dts or 0) * self._tick_s
            step_s, self._sent_s = abs(sent_s - self._sent_s), sent_s
        self._undecoded_s += step_s
        return (
            role is not None
            and role.disposable
            and role.order >= self._key_order  # One shown before its key frame may be undecodable.
            and self._sound
            and not (packet.is_discard or packet.is_corrupt)
            and self._undecoded_s + step_s <= 1.05 * self._interval_s
        )

    def _place(self, frame: av.VideoFrame) -> TimedFrame:
        group, order = frame.opaque if isinstance(frame.opaque, tuple) else (0, None)
        if frame.is_corrupt:
            self._note_damage()
        elif group >= self._sound_from_group:
            self._sound = True
        passed = 1
        while self._skipped and self._skipped[0] < ((group,) if order is None else (group, order)):
            passed += 1
            self._next_stamp(heapq.heappop(self._skipped)[0])
        self.number += passed
        self.time_s = self._timeline.advance(self._next_stamp(group), passed)
        return TimedFrame(self.number, self.time_s, frame)

    def _next_stamp(self, group: int) -> float | None:
        """The earliest unused timestamp: right even where the container gave them in decoding order."""
        while self._stamps and self._stamps[0][0] < group:
            heapq.heappop(self._stamps)
        return heapq.heappop(self._stamps)[1] if self._stamps else None

    def _note_damage(self) -> None:
        self.damaged += 1
        self._sound = False
        self._sound_from_group = self._group + 1
