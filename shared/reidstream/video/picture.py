"""A picked frame, converted only as far as somebody asks."""

from functools import cached_property, lru_cache

import av
import cv2
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import Colorspace, VideoReformatter

from reidstream.arrays import Pixels
from reidstream.video.timing import TimedFrame

_JPEG_OPTIONS = (cv2.IMWRITE_JPEG_QUALITY, 85)


def fit(size: tuple[int, int], max_side: int) -> tuple[int, int]:
    """`size` scaled down, if need be, to even sides of at most `max_side`."""
    longest = max(size)
    if longest <= max_side:
        return size
    width, height = (max(2, side * max_side // longest // 2 * 2) for side in size)
    return width, height


class Converter:
    """Keeps one source's scalers, which cost more to set up than to use."""

    def __init__(self, max_side: int) -> None:
        self.max_side = max_side
        self._to_planar = VideoReformatter()
        self._to_packed = VideoReformatter()
        self._blank = lru_cache(1)(av.VideoFrame)  # a new one each time would fragment the heap

    def planar(self, frame: av.VideoFrame) -> av.VideoFrame:
        """8-bit YUV 4:2:0, which nearly all video is already."""
        if frame.format.name in ("yuv420p", "yuvj420p"):
            return frame
        size = fit((frame.width, frame.height), self.max_side)
        return self._to_planar.reformat(frame, *size, "yuv420p", dst_colorspace=Colorspace.ITU601, threads=1)

    def packed(self, planar: av.VideoFrame, layout: str) -> Pixels:
        """Scaled plane by plane before the colours are converted, in a third of FFmpeg's own time."""
        size = fit((planar.width, planar.height), self.max_side)
        if size != (planar.width, planar.height):
            small = self._blank(*size, planar.format.name)
            small.colorspace, small.color_range = planar.colorspace, planar.color_range
            for source, target in zip(planar.planes, small.planes, strict=True):
                _shrink(_view(source), (target.width, target.height), _view(target))
            planar = small
        return self._to_packed.reformat(planar, format=layout, threads=1).to_ndarray()


class Picture:
    def __init__(self, timed: TimedFrame, converter: Converter) -> None:
        self.number, self.time_s, self._frame = timed
        self._converter = converter
        self._turns = round(self._frame.rotation / 90) % 4
        width, height = self._frame.width, self._frame.height
        self.source_size = (height, width) if self._turns % 2 else (width, height)
        self.size = fit(self.source_size, converter.max_side)

    def plane(self, index: int, max_side: int) -> Pixels:
        """Y (0), U (1) or V (2), upright, at the size that halving the frame brings within `max_side`."""
        width, height = self._planar.width, self._planar.height
        while max(width, height) > max_side:
            width, height = max(1, width // 2), max(1, height // 2)
        return self._upright(_shrink(_view(self._planar.planes[index]), (width, height)))

    def rgb(self) -> Pixels:
        """Upright, at `size`."""
        return self._upright(self._converter.packed(self._planar, "rgb24"))

    def jpeg(self) -> bytes:
        # FFmpeg's encoder would take YUV as it is, but is slower than this conversion and libjpeg-turbo.
        frame_bgr = self._upright(self._converter.packed(self._planar, "bgr24"))
        return cv2.imencode(".jpg", frame_bgr, _JPEG_OPTIONS)[1].tobytes()

    @cached_property
    def _planar(self) -> av.VideoFrame:
        return self._converter.planar(self._frame)

    def _upright(self, pixels: Pixels) -> Pixels:
        return np.ascontiguousarray(np.rot90(pixels, self._turns)) if self._turns else pixels


def _view(plane: VideoPlane) -> Pixels:
    return np.ndarray((plane.height, plane.width), np.uint8, plane, strides=(plane.line_size, 1))  # type: ignore[arg-type]


def _shrink(pixels: Pixels, size: tuple[int, int], out: Pixels | None = None) -> Pixels:
    """Linear steps of at most a half miss no pixel, and are several times quicker than one area step."""
    while pixels.shape[1] > 2 * size[0] + 1:
        pixels = cv2.resize(pixels, (pixels.shape[1] // 2, max(1, pixels.shape[0] // 2)))
    return cv2.resize(pixels, size, out)
