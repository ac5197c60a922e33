"""The frames of a source that are worth analysing."""

import time
from collections.abc import Callable, Generator, Iterator

import av
from av.container import InputContainer

from reidstream.video.container import TIMEOUT_S, describe, open_video
from reidstream.video.decoder import Decoder
from reidstream.video.folder import read_folder
from reidstream.video.picture import Converter, Picture
from reidstream.video.source import Source, SourceError
from reidstream.video.timing import LiveClock, Picker, TimedFrame

__all__ = ["Picture", "SourceError", "read_frames"]

# Scaled down this much, a picture decoded without the loop filter is within 42 to 47 dB of the true one.
_UNFILTERED_SCALE = 1.25
# Longer than any camera's key frame interval.
_MAX_WAIT_FOR_PICTURE_S = 30.0


def read_frames(
    source: Source,
    *,
    rate_hz: float = 5.0,
    max_side: int = 960,
    on_damage: Callable[[str], None] = lambda _: None,
    timeout_s: float = TIMEOUT_S,
    hardware: str | None = None,
) -> Generator[Picture, None, None]:
    """About `rate_hz` pictures a second, with a file's first and last. The same file gives the same ones.

    A live source is read over one connection, which ends in SourceError.
    """
    picker, converter = Picker(rate_hz), Converter(max_side)
    picture = None
    if not source.live and source.path.is_dir():
        for timed in read_folder(source, picker, on_damage):
            yield (picture := Picture(timed, converter))
    else:
        with open_video(source, timeout_s, hardware) as (container, stream):
            deblock = (
                max(stream.codec_context.width, stream.codec_context.height) < _UNFILTERED_SCALE * max_side
            )
            decoder = Decoder(container, stream, picker.interval_s, live=source.live, deblock=deblock)
            if source.live:
                frames = _live_frames(source, container, stream, decoder)
            else:
                frames = _file_frames(source, container, stream, decoder, on_damage)
            for timed in _picked(frames, picker):
                yield (picture := Picture(timed, converter))
    if picture is None:
        raise source.error("holds no picture that can be decoded")


def _picked(frames: Iterator[TimedFrame], picker: Picker) -> Iterator[TimedFrame]:
    passed_over = None
    for timed in frames:
        passed_over = timed
        if picker.is_due(timed.time_s):
            picker.take(timed.time_s)
            passed_over = None
            yield timed
    if passed_over:
        yield passed_over


def _file_frames(
    source: Source,
    container: InputContainer,
    stream: av.VideoStream,
    decoder: Decoder,
    on_damage: Callable[[str], None],
) -> Iterator[TimedFrame]:
    held = None  # One packet is held back, so that the last is known as the last and never skipped.
    packets, first_damage_s = 0, None
    try:
        for packet in container.demux(stream):
            if not packet.size:
                continue
            if held is not None:
                yield from decoder.decode(held)
            held, packets = packet, packets + 1
            if first_damage_s is None and decoder.damaged:
                first_damage_s = decoder.time_s
    except av.FFmpegError as error:
        on_damage(f"{source.name}: cannot read past {decoder.time_s:.1f} s ({describe(error)}).")
    if held is not None:
        yield from decoder.decode(held, last=True)
        yield from decoder.flush()
    if decoder.damaged:
        from_s = decoder.time_s if first_damage_s is None else first_damage_s
        on_damage(f"{source.name}: {decoder.damaged} frames are damaged, the first near {from_s:.1f} s.")


def _live_frames(
    source: Source, container: InputContainer, stream: av.VideoStream, decoder: Decoder
) -> Iterator[TimedFrame]:
    clock = LiveClock()
    recorded = bool(container.duration)  # A recording behind a URL is played at its own pace.
    started_s = shown_s = time.monotonic()
    cause = "ended"
    try:
        for packet in container.demux(stream):
            for timed in decoder.decode(packet) if packet.size else decoder.flush():
                if recorded:
                    time.sleep(min(1.0, max(0.0, started_s + timed.time_s - time.monotonic())))
                yield timed._replace(time_s=clock.capture_time(timed.time_s, time.time()))
                shown_s = time.monotonic()
            if time.monotonic() - shown_s > _MAX_WAIT_FOR_PICTURE_S:
                cause = "sends no picture that can be decoded"
                break
    except av.FFmpegError as error:
        cause = f"stopped ({describe(error)})"
    raise source.error(cause)
