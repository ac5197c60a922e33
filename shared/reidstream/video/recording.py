"""A video file from end to end: keeps every good frame, and says what was lost."""

from collections.abc import Callable, Iterator

import av
from av.container import InputContainer

from reidstream.video.container import describe
from reidstream.video.decoder import Decoder, VideoPacket
from reidstream.video.timing import TimedFrame

_SHORTFALL_S = 0.3  # less than this is rounding, or frames out of order
_TS_PACKET_BYTES = (188, 192, 204)
_MAX_FRAMING_BYTES = 512  # between two of Matroska's packets


def read_recording(
    container: InputContainer, stream: av.VideoStream, decoder: Decoder, report: Callable[[str], None]
) -> Iterator[TimedFrame]:
    for packet in _packets(container, stream, decoder, report):
        yield from decoder.decode(packet)
    yield from decoder.flush()
    if decoder.damaged and decoder.number:
        first, last = (f"{time_s:.1f}" for time_s in decoder.damaged_s)
        span = f"near {first} s" if first == last else f"between {first} s and {last} s"
        report(f"is damaged {span}: at least {decoder.damaged} frame(s) are lost or patched up")


def _packets(
    container: InputContainer, stream: av.VideoStream, decoder: Decoder, report: Callable[[str], None]
) -> Iterator[VideoPacket]:
    # Matroska's reader steps over a damaged stretch without a word.
    contiguous, end_byte = "matroska" in container.format.name, None
    reached_s, ticks_s = 0.0, [float(each.time_base or 0) for each in container.streams]
    try:
        for packet in container.demux():
            if not packet.size:
                continue
            ticks = packet.pts if packet.pts is not None else packet.dts
            tick_s = ticks_s[packet.stream_index]
            if contiguous and packet.pos is not None and ticks is not None:
                stepped_over = end_byte is not None and packet.pos - end_byte > _MAX_FRAMING_BYTES
                if stepped_over and ticks * tick_s - reached_s > _SHORTFALL_S:
                    decoder.note_damage()
                end_byte = packet.pos + packet.size
            ours = packet.stream_index == stream.index
            if ticks is not None and (ours or not stream.duration):
                reached_s = max(reached_s, (ticks + (packet.duration or 0)) * tick_s)
            if ours:
                yield packet  # type: ignore[misc]
    except av.FFmpegError as error:
        report(f"cannot be read past {decoder.time_s:.1f} s ({describe(error)})")
        return
    missing_s = _declared_end_s(container, stream) - reached_s
    if reached_s and missing_s > _SHORTFALL_S:
        report(f"is cut off or has a hole: {missing_s:.1f} s are missing from its stated length")
    elif container.format.name == "mpegts" and all((container.size or 0) % size for size in _TS_PACKET_BYTES):
        report(f"is cut off near {decoder.time_s:.1f} s")


def _declared_end_s(container: InputContainer, stream: av.VideoStream) -> float:
    """Where the header says that the video ends or, failing that, the longest stream."""
    if container.format.name == "avi":
        return float(stream.frames * (stream.time_base or 0))
    if stream.duration and stream.time_base:
        return float(((stream.start_time or 0) + stream.duration) * stream.time_base)
    return (container.duration or 0) / av.time_base
