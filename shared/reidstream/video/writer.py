"""H.264 files that any player and browser opens."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import cv2

from reidstream.arrays import Pixels
from reidstream.errors import ReidstreamError


def write_video(path: Path, frames_rgb: Iterable[Pixels], size: tuple[int, int], rate_hz: float) -> None:
    """Write frames of `size`, whose sides are even, as MP4."""
    try:
        with av.open(str(path.absolute()), "w", "mp4", options={"movflags": "faststart"}) as container:
            rate = Fraction(rate_hz).limit_denominator(1001)
            options = {"preset": "ultrafast", "crf": "21", "threads": "1"}
            stream = container.add_stream("libx264", rate, options)
            stream.cctx.width, stream.cctx.height = size
            for frame_rgb in frames_rgb:
                planes: Pixels = cv2.cvtColor(frame_rgb, cv2.COLOR_RGB2YUV_I420)
                container.mux(stream.encode(av.VideoFrame.from_numpy_buffer(planes, "yuv420p")))
            container.mux(stream.encode(None))
    except av.FFmpegError as error:
        raise ReidstreamError(f"{path}: cannot write it ({error.strerror}).") from None
