"""Still pictures to and from bytes."""

import io
import struct
from pathlib import Path

import cv2
import numpy as np

from reidstream.arrays import Pixels
from reidstream.errors import ReidstreamError

# Above an 8K camera (33 million) and a phone's photograph (50 million).
MAX_PIXELS = 64_000_000
MAX_FILE_BYTES = 256 << 20
SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"})
_JPEG_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
SIZE_LIMIT = f"{MAX_PIXELS // 10**6} million pixels"

# On pictures this small, OpenCV's pool of threads burns more than it saves.
cv2.setNumThreads(1)


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ReidstreamError(
            f"the picture is {width}×{height}, over the limit of {SIZE_LIMIT}. Scale it down."
        )


def decode_picture(data: bytes) -> Pixels:
    """Upright 8-bit RGB, (H, W, 3). The size is checked before any memory is spent on it."""
    width, height = _declared_size(data)
    check_size(width, height)
    frame_rgb = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB) if width * height else None
    if frame_rgb is None:
        raise ReidstreamError(f"not a whole JPEG, PNG, WebP, BMP or TIFF picture of at most {SIZE_LIMIT}.")
    return frame_rgb


def read_picture(path: Path | str) -> Pixels:
    try:
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise ReidstreamError(f"over the limit of {MAX_FILE_BYTES >> 20} MB for a picture.")
        return decode_picture(Path(path).read_bytes())
    except OSError as error:
        raise ReidstreamError(f"{path}: cannot read it ({error.strerror}).") from None
    except ReidstreamError as error:
        raise ReidstreamError(f"{path}: {error}") from None


def encode_jpeg(frame_rgb: Pixels, quality: int = 85) -> bytes:
    frame_bgr = cv2.cvtColor(frame_rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", frame_bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def _declared_size(data: bytes) -> tuple[int, int]:
    """Width and height by the header, or zeros. The common formats do without loading FFmpeg."""
    try:
        if data.startswith(b"\xff\xd8"):
            return _jpeg_size(data)
        if data.startswith(b"\x89PNG"):
            return struct.unpack_from(">II", data, 16)
    except (struct.error, IndexError, ValueError):
        return 0, 0
    return _size_by_ffmpeg(data)


def _jpeg_size(data: bytes) -> tuple[int, int]:
    at = 2
    for _ in range(10_000):  # Real files have tens of segments.
        at = data.index(0xFF, at)
        marker = data[at + 1]
        if marker in _JPEG_FRAME_MARKERS:
            height, width = struct.unpack_from(">HH", data, at + 5)
            return width, height
        bare = marker in (0x00, 0x01, 0xFF) or 0xD0 <= marker <= 0xD9
        at += 1 if bare else 2 + struct.unpack_from(">H", data, at + 2)[0]
    return 0, 0


def _size_by_ffmpeg(data: bytes) -> tuple[int, int]:
    import av

    # Naming the formats keeps FFmpeg from following a playlist that poses as a picture.
    formats = "bmp_pipe,gif,pgm_pipe,ppm_pipe,tiff_pipe,webp_pipe"
    options = {"format_whitelist": formats, "max_pixels": str(MAX_PIXELS)}
    try:
        with av.open(io.BytesIO(data), "r", options=options) as container:
            codec = container.streams.video[0].cctx
            return codec.width, codec.height
    except (av.FFmpegError, OSError):
        return 0, 0
