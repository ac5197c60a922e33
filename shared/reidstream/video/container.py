"""Opening a source with FFmpeg, and putting its failures into words."""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

import av
from av.codec.hwaccel import HWAccel, hwdevices_available
from av.container import InputContainer
from av.stream import Disposition

from reidstream.errors import ReidstreamError
from reidstream.video.pictures import MAX_PIXELS, SUFFIXES, check_size
from reidstream.video.source import Source, SourceError

TIMEOUT_S = 5.0
_SILENT = "no answer in time"
_SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "rtmps", "tcp", "udp")
# FFmpeg would play a text file as a terminal's screen.
_TEXT_CODECS = ("ansi", "bintext", "idf", "xbin")
_LIVE_OPTIONS = {
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    # What is read while FFmpeg studies the stream arrives late, so keep that short.
    "fpsprobesize": "0",
    "analyzeduration": "500000",
}


@contextmanager
def open_video(
    source: Source, timeout_s: float = TIMEOUT_S, hardware: str | None = None
) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    with _open(source, timeout_s, hardware) as container:
        streams = [
            stream
            for stream in container.streams.video
            if stream.cctx is not None
            and stream.cctx.name not in _TEXT_CODECS
            and not stream.disposition & Disposition.attached_pic
        ]
        if not streams:
            raise source.error("holds no video")
        stream = streams[0]
        try:
            check_size(stream.cctx.width, stream.cctx.height)
        except ReidstreamError as error:
            raise SourceError(f"{source.name}: {error}") from None
        yield container, stream


def check_scheme(source: Source) -> None:
    if not source.webcam and source.location.partition(":")[0].lower() not in _SCHEMES:
        raise source.error("is not a camera's address", f"Use one of {', '.join(_SCHEMES)}.")


def describe(error: av.FFmpegError) -> str:
    """The cause alone: the error's full text holds the URL, password and all."""
    return _SILENT if isinstance(error, av.ExitError) else str(error.strerror)


def _open(source: Source, timeout_s: float, hardware: str | None) -> InputContainer:
    if hardware and hardware not in hwdevices_available():
        raise SourceError(f"Unknown hardware decoder {hardware!r}. Use {', '.join(hwdevices_available())}.")
    location, format_name = _address(source)
    started_s = time.monotonic()
    try:
        return av.open(
            location,
            "r",
            format_name,
            options={"max_pixels": str(MAX_PIXELS), "threads": "1"} | (_LIVE_OPTIONS if source.live else {}),
            timeout=timeout_s if source.live else None,
            hwaccel=HWAccel(hardware) if hardware else None,
        )
    except av.FFmpegError as error:
        # RTSP reports a silent server as invalid data.
        cause = _SILENT if source.live and time.monotonic() - started_s > timeout_s else describe(error)
        refused = isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError)
        unreadable = isinstance(error, av.InvalidDataError | av.EOFError)
    # Raised out here so that FFmpeg's error is not kept as the context.
    if unreadable and not source.live:
        raise source.error("is not a video, or its index is missing")
    advice = "Check the camera's password." if refused else ""
    raise source.error(f"cannot be opened{f' with {hardware}' if hardware else ''} ({cause})", advice)


def _address(source: Source) -> tuple[str, str | None]:
    """The location as FFmpeg wants it, and the format where FFmpeg cannot tell."""
    if source.webcam:
        device = source.location.removeprefix("webcam:")
        if sys.platform == "darwin":
            return device, "avfoundation"
        return f"/dev/video{device}" if device.isdigit() else device, "v4l2"
    if source.live:
        check_scheme(source)
        scheme, _, rest = source.location.partition("://")
        if "@" in rest and not re.match(r"([^/?#]*@)?([\w.-]+|\[.*\])(:\d+)?([/?#]|$)", rest):
            # No host stands where it should, so the password holds an unescaped /, ? or #.
            login, _, address = rest.rpartition("@")
            rest = f"{quote(login, safe=':%')}@{address}"
        return f"{scheme.lower()}://{rest}", None
    if source.path.suffix.lower() in SUFFIXES and source.path.is_file():
        raise source.error("is a single picture", "Give a video, or a folder of pictures.")
    if source.path.is_fifo():
        raise source.error("is a pipe, which cannot be read twice", "Save it, or serve it as a stream.")
    return str(source.path), None
