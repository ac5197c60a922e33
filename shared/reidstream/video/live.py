"""One connection to a live camera."""

import time
from collections.abc import Iterator

import av
from av.container import InputContainer

from reidstream.video.container import describe
from reidstream.video.decoder import Decoder
from reidstream.video.source import Source
from reidstream.video.timing import LiveClock, TimedFrame

_MAX_WAIT_FOR_PICTURE_S = 30.0  # longer than a camera's key frame interval


def read_live(
    source: Source, container: InputContainer, stream: av.VideoStream, decoder: Decoder, timeout_s: float
) -> Iterator[TimedFrame]:
    """Frames with Unix capture times, until SourceError says why there are no more."""
    clock = LiveClock()
    recorded = bool(container.duration)  # A recording behind a URL is played at its own pace.
    started_s = heard_s = shown_s = time.monotonic()
    cause = "ended"
    try:
        # Every stream is read, or FFmpeg would wait for ever on a camera that sends sound alone.
        for packet in container.demux():
            if packet.stream_index == stream.index:
                for timed in decoder.decode(packet) if packet.size else decoder.flush():  # type: ignore[arg-type]
                    if recorded:
                        time.sleep(min(1.0, max(0.0, started_s + timed.time_s - time.monotonic())))
                    yield timed._replace(time_s=clock.capture_time(timed.time_s, time.time()))
                    shown_s = time.monotonic()
                heard_s = time.monotonic()
            if time.monotonic() > min(heard_s + timeout_s, shown_s + _MAX_WAIT_FOR_PICTURE_S):
                cause = "sends no picture that can be decoded"
                break
    except av.FFmpegError as error:
        cause = f"stopped ({describe(error)})"
    raise source.error(cause)
