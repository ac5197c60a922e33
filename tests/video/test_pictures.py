import struct

import cv2
import numpy as np
import pytest

from reidstream.errors import ReidstreamError
from reidstream.video.pictures import decode_picture, encode_jpeg, read_picture
from tests.video.clips import PATCH, number_in, numbered

FRAME_RGB = numbered(77, (131, 97))


def encoded(suffix, pixels=FRAME_RGB[..., ::-1], *options):
    return cv2.imencode(suffix, pixels, options)[1].tobytes()


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".bmp", ".tif", ".ppm"])
def test_common_formats_are_read_as_rgb(tmp_path, suffix):
    path = tmp_path / f"Entrée {{1}}{suffix}"
    path.write_bytes(encoded(suffix))
    assert read_picture(path).shape == (97, 131, 3)
    assert read_picture(path)[-2, 5].tolist() == pytest.approx(PATCH, abs=4)


@pytest.mark.parametrize(
    "data",
    [
        encoded(".png", FRAME_RGB[..., 1]),
        encoded(".png", FRAME_RGB.astype(np.uint16) * 257),
        encoded(".png", cv2.cvtColor(FRAME_RGB, cv2.COLOR_RGB2BGRA)),
        encoded(".jpg", FRAME_RGB, cv2.IMWRITE_JPEG_PROGRESSIVE, 1),
    ],
    ids=["grey", "16-bit", "alpha", "progressive"],
)
def test_every_kind_of_pixel_becomes_8_bit_rgb(data):
    frame_rgb = decode_picture(data)
    assert (frame_rgb.dtype, frame_rgb.shape, number_in(frame_rgb)) == (np.uint8, (97, 131, 3), 77)


def test_phone_photograph_is_turned_upright():
    jpeg = encode_jpeg(np.ascontiguousarray(np.rot90(FRAME_RGB)))
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, 6, 0, 0)
    frame_rgb = decode_picture(jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:])
    assert (frame_rgb.shape, number_in(frame_rgb)) == ((97, 131, 3), 77)


@pytest.mark.parametrize(
    ("suffix", "layout", "size"),
    [(".jpg", ">HH", (97, 131)), (".png", ">II", (131, 97)), (".bmp", "<II", (131, 97))],
)
def test_picture_over_the_limit_is_refused_by_its_header(suffix, layout, size):
    data = encoded(suffix).replace(struct.pack(layout, *size), struct.pack(layout, 20_000, 20_000), 1)
    with pytest.raises(ReidstreamError, match="64 million pixels"):
        decode_picture(data)


@pytest.mark.parametrize(
    "data", [b"", b"hello", b"\xff\xd8", b"\x89PNG", encoded(".jpg")[:200], b"#EXTM3U\n"], ids=len
)
def test_what_is_not_a_picture_is_refused(data):
    with pytest.raises(ReidstreamError, match="not a whole JPEG"):
        decode_picture(data)


def test_missing_file_is_named(tmp_path):
    with pytest.raises(ReidstreamError, match=r"gone\.jpg: cannot read it"):
        read_picture(tmp_path / "gone.jpg")
