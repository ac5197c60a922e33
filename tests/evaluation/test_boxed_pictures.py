import cv2
import numpy as np
import pytest

from reidstream.errors import ReidstreamError
from reidstream.evaluation.boxed_pictures import read_boxed_pictures


def write(folder, picture, labels, text):
    for path in (folder / picture, folder / labels):
        path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(folder / picture), np.zeros((100, 200, 3), np.uint8))
    (folder / labels).write_bytes(text.encode())


@pytest.mark.parametrize(("picture", "labels"), [("a.png", "a.txt"), ("images/x/a.JPG", "labels/x/a.txt")])
def test_people_are_read_in_pixels_and_doubtful_boxes_are_ignored(tmp_path, picture, labels):
    write(tmp_path, picture, labels, "\ufeff0 0.5 0.5 0.1 0.4\r\n\r\n2 0.1 0.1 0.1 0.1\r\n0 .25 .5 .5 1 0.3")
    [read] = read_boxed_pictures([tmp_path])
    assert read.truth.boxes_xyxy == pytest.approx(np.array([[90, 30, 110, 70]]))
    assert read.truth.ignored_xyxy.tolist() == [[0, 0, 100, 100]]


@pytest.mark.parametrize("line", ["0 90 30 20 40", "person 0.5 0.5 0.1 0.1", "0 0.5", "0 nan 0.5 0.1 0.1"])
def test_a_wrong_line_is_named(tmp_path, line):
    write(tmp_path, "a.png", "a.txt", f"0 0.5 0.5 0.1 0.4\n{line}")
    with pytest.raises(ReidstreamError, match=r"a\.txt:2: expected CLASS"):
        read_boxed_pictures([tmp_path])


def test_a_folder_without_pictures_or_without_people_is_refused(tmp_path):
    with pytest.raises(ReidstreamError, match="no pictures"):
        read_boxed_pictures([tmp_path])
    write(tmp_path, "a.png", "a.txt", "")
    with pytest.raises(ReidstreamError, match="no boxes of class 0"):
        read_boxed_pictures([tmp_path])
