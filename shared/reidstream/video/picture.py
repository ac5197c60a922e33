"""A picked frame, converted only as far as somebody asks."""

from functools import cached_property

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from reidstream.arrays import Pixels
from reidstream.video.pictures import encode_jpeg
from reidstream.video.timing import TimedFrame

JPEG_QUALITY = 85


def fit(size: tuple[int, int], max_side: int) -> tuple[int, int]:
    """`size` scaled down, if need be, to even sides of at most `max_side`."""
    scale = max_side / max(size)
    if scale >= 1:
        return size
    return max(2, int(size[0] * scale / 2 + 1e-6) * 2), max(2, int(size[1] * scale / 2 + 1e-6) * 2)


class Converter:
    """Keeps one source's scalers, which cost more to set up than to use."""

    def __init__(self, max_side: int) -> None:
        self.max_side = max_side
        self._planar = VideoReformatter()
        self._rgb = VideoReformatter()

    def planar(self, frame: av.VideoFrame) -> av.VideoFrame:
        if frame.format.name in ("yuv420p", "yuvj420p"):
            return frame
        return self._planar.reformat(frame, format="yuv420p", threads=1)

    def rgb(self, frame: av.VideoFrame) -> Pixels:
        size = fit((frame.width, frame.height), self.max_side)
        return self._rgb.reformat(frame, *size, "rgb24", threads=1).to_ndarray()


class Picture:
    def __init__(self, timed: TimedFrame, converter: Converter) -> None:
        self.number, self.time_s, self._frame = timed
        self._converter = converter
        self._turns = round(self._frame.rotation / 90) % 4
        width, height = self._frame.width, self._frame.height
        self.source_size = (height, width) if self._turns % 2 else (width, height)
        self.size = fit(self.source_size, converter.max_side)

    def luma(self, max_side: int) -> Pixels:
        """The upright brightness plane, no larger than `max_side`."""
        plane = self._planar.planes[0]
        luma = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[: plane.height, : plane.width]
        size = fit((plane.width, plane.height), max_side)
        return self._upright(cv2.resize(luma, size, interpolation=cv2.INTER_AREA))

    def rgb(self) -> Pixels:
        """Upright, at `size`."""
        return self._upright(self._converter.rgb(self._frame))

    def jpeg(self) -> bytes:
        return encode_jpeg(self.rgb(), JPEG_QUALITY)

    @cached_property
    def _planar(self) -> av.VideoFrame:
        return self._converter.planar(self._frame)

    def _upright(self, pixels: Pixels) -> Pixels:
        return np.ascontiguousarray(np.rot90(pixels, self._turns))
