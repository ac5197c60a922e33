import colorsys

import av
import numpy as np
import pytest

from reidstream.errors import ReidstreamError
from reidstream.video.mosaic import RATE_HZ, render_mosaic
from reidstream.video.source import Source
from tests.video.clips import make_clip


def grey(_, size):
    return np.full((*size[::-1], 3), 120, np.uint8)


def hues(frame_rgb):
    """Of the strongly coloured pixels."""
    vivid = frame_rgb[np.ptp(frame_rgb, axis=2) > 130] / 255
    return [360 * colorsys.rgb_to_hls(*pixel)[0] for pixel in vivid[::20]]


def test_mosaic_shows_each_identity_in_its_hue_while_it_is_there(tmp_path):
    short = make_clip(tmp_path / "a.mp4", 25, draw=grey)
    long = make_clip(tmp_path / "b.mp4", 20, 10, size=(96, 128), draw=grey)
    (tmp_path / "Entrée {1}.txt").write_text("")
    (tmp_path / "b.txt").write_text(
        "".join(f"{frame},2,20,30,40,80,0.9,-1,-1,-1\n" for frame in range(11, 21))
    )
    render_mosaic([Source("Entrée {1}", str(short)), Source("b", str(long))], tmp_path, tmp_path / "out.mp4")
    with av.open(str(tmp_path / "out.mp4")) as container:
        assert container.streams.video[0].cctx.name == "h264"
        frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    assert len(frames) == pytest.approx(2 * RATE_HZ, abs=1)
    assert hues(frames[RATE_HZ - 2]) == []
    assert np.median(hues(frames[RATE_HZ + 1])) == pytest.approx(2 * 137.508, abs=5)


def test_live_cameras_alone_make_no_mosaic(tmp_path):
    with pytest.raises(ReidstreamError, match="at least one video file"):
        render_mosaic([Source("desk", "webcam:977")], tmp_path, tmp_path / "out.mp4")
