import cv2
import pytest

from reidstream.errors import ReidstreamError
from reidstream.video.source import Source, probe
from tests.video.clips import numbered, read


def fill(folder, count, pattern="{}.jpg"):
    folder.mkdir(exist_ok=True)
    for number in range(1, count + 1):
        cv2.imwrite(str(folder / pattern.format(number)), numbered(number, (65, 49)))
    return folder


@pytest.mark.parametrize("pattern", ["{}.jpg", "cam2 frame{}.PNG", "{:06}.bmp"])
def test_pictures_are_read_in_the_order_of_their_numbers(tmp_path, pattern):
    fill(tmp_path, 12, pattern)
    for clutter in ("._1.jpg", ".DS_Store", "Thumbs.db", "notes.txt"):
        (tmp_path / clutter).write_text("not a picture")
    assert read(tmp_path) == ([(number, (number - 1) / 5, number) for number in range(1, 13)], [])


@pytest.mark.parametrize("given", ["", "img1"])
def test_motchallenge_sequence_has_its_own_rate(tmp_path, given):
    fill(tmp_path / "img1", 23)
    (tmp_path / "seqinfo.ini").write_bytes(b"\xef\xbb\xbf[Sequence]\r\n;frameRate=7\r\nframeRate = 25,0\r\n")
    assert read(tmp_path / given)[0] == [(n, (n - 1) / 25, n) for n in (1, 6, 11, 16, 21, 23)]
    assert probe(Source("door", str(tmp_path / given))).duration_s == 23 / 25


def test_broken_picture_is_reported_and_keeps_its_number(tmp_path):
    (fill(tmp_path, 4) / "2.jpg").write_bytes(b"")
    pictures, damage = read(tmp_path)
    assert [(number, shown) for number, _, shown in pictures] == [(1, 1), (3, 3), (4, 4)]
    assert len(damage) == 1
    assert "frame 2 is lost" in damage[0]


def test_folder_without_pictures_is_refused(tmp_path):
    with pytest.raises(ReidstreamError, match="holds no pictures"):
        probe(Source("door", str(tmp_path)))
