"""Frames of a clip that somebody has sent, and that nobody has vouched for."""

import io
import math
from collections.abc import Iterator

import av

from reidstream.errors import ReidstreamError
from reidstream.video.picture import Converter, Picture
from reidstream.video.pictures import MAX_PIXELS
from reidstream.video.timing import TimedFrame

MAX_CLIP_S = 60
MAX_CLIP_FRAMES = 7500  # a minute at 120 a second, whatever the file claims
CLIP_RATE_HZ = 5

# Formats that hold their own video. A playlist would make FFmpeg open whatever it names.
_CLIP_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,asf,h264,hevc",
    "protocol_whitelist": "none",
    "max_pixels": str(MAX_PIXELS),
    "threads": "1",
}
_NOT_MEDIA = (
    "this is neither a picture (JPEG, PNG, WebP, BMP, TIFF) nor a whole clip (MP4, MOV, MKV, AVI, TS)."
)


def read_clip(data: bytes, max_side: int) -> Iterator[Picture]:
    """From memory, as whole frames reach no disk. A clip that breaks off gives what came before."""
    too_long = ReidstreamError(f"a clip may last {MAX_CLIP_S} s. Cut it to the part that shows the person.")
    converter, due_s, number = Converter(max_side), -math.inf, 0
    try:
        with av.open(io.BytesIO(data), "r", options=_CLIP_OPTIONS) as container:
            if (container.duration or 0) / av.time_base > MAX_CLIP_S + 1:
                raise too_long
            for stream in container.streams.video[:1]:
                period_s = 1 / float(stream.average_rate or stream.guessed_rate or 25)
                for number, frame in enumerate(container.decode(stream), 1):
                    if (time_s := (number - 1) * period_s) > 2 * MAX_CLIP_S or number > MAX_CLIP_FRAMES:
                        raise too_long
                    if time_s >= due_s:
                        due_s = time_s + 0.99 / CLIP_RATE_HZ
                        yield Picture(TimedFrame(number, time_s, frame), converter)
    except (av.FFmpegError, OSError, ValueError):
        pass
    if not number:
        raise ReidstreamError(_NOT_MEDIA)
