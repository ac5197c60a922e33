"""Folders of pictures with people's boxes in YOLO's text format."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from reidstream.arrays import Floats, Pixels
from reidstream.detection import Detector
from reidstream.errors import ReidstreamError
from reidstream.evaluation.average_precision import Truth, average_precision
from reidstream.video.pictures import SUFFIXES

MASK_SUFFIX = ".mask.png"
MAX_SIDE = 960
SURE = 0.6  # a box with a lower confidence marks a region that is neither a person nor background


@dataclass(frozen=True, eq=False)
class BoxedPicture:
    picture_rgb: Pixels
    truth: Truth
    mask: Pixels | None = None  # a person's outline, which makes this a cut-out to paste on other pictures


def read_boxed_pictures(folders: Sequence[Path]) -> list[BoxedPicture]:
    """Each picture's boxes are beside it or under `labels/` in place of `images/`. No file means nobody."""
    paths = []
    for folder in folders:
        found = [path for path in sorted(folder.rglob("*")) if _is_picture(path)]
        if not found:
            raise ReidstreamError(f"{folder}: no pictures in this folder")
        paths += found
    with ThreadPoolExecutor() as pool:
        distinct = dict.fromkeys(paths)  # a folder may be named again, to weigh more in training
        read = dict(zip(distinct, pool.map(_read, distinct), strict=True))
    pictures = [read[path] for path in paths]
    if not any(len(picture.truth.boxes_xyxy) for picture in pictures):
        raise ReidstreamError(f"{folders[0]}: no boxes of class 0 (person) in NAME.txt files")
    return pictures


def score_detector(detector: Detector, pictures: Sequence[BoxedPicture]) -> float:
    """AP50 in percent."""
    found = (detector.detect(picture.picture_rgb) for picture in pictures)
    return average_precision([picture.truth for picture in pictures], found)


def truth_from_scores(boxes_xyxy: Floats, confidences: Floats) -> Truth:
    return Truth(boxes_xyxy[confidences >= SURE], boxes_xyxy[confidences < SURE])


def _is_picture(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.endswith(MASK_SUFFIX) and path.name[0] != "."


def _read(path: Path) -> BoxedPicture:
    picture_rgb = _decode(path, cv2.IMREAD_COLOR_RGB)
    if (scale := MAX_SIDE / max(picture_rgb.shape)) < 1:
        picture_rgb = cv2.resize(picture_rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    size = picture_rgb.shape[1::-1]
    mask_path = path.with_suffix(MASK_SUFFIX)
    mask = cv2.resize(_decode(mask_path, cv2.IMREAD_GRAYSCALE), size) if mask_path.is_file() else None
    rows = _people(_label_file(path))
    boxes_xyxy = np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2]) * (size * 2)
    return BoxedPicture(picture_rgb, truth_from_scores(boxes_xyxy, rows[:, 4]), mask)


def _decode(path: Path, mode: int) -> Pixels:
    if (pixels := cv2.imread(str(path), mode)) is None:
        raise ReidstreamError(f"{path}: cannot read this picture")
    return pixels


def _label_file(picture: Path) -> Path:
    beside = picture.with_suffix(".txt")
    head, images, tail = beside.absolute().as_posix().rpartition("/images/")
    return Path(head, "labels", tail) if images and not beside.is_file() else beside


def _people(path: Path) -> Floats:
    """(N, 5): centre and size as shares of the picture, and confidence."""
    text = path.read_text("utf-8-sig", "replace") if path.is_file() else ""
    people = []
    for number, line in enumerate(text.splitlines(), 1):
        try:
            values = [float(word) for word in line.split()]
        except ValueError:
            values = [-1]
        if values and not (len(values) in (5, 6) and all(0 <= value <= 1.01 for value in values[1:])):
            raise ReidstreamError(f"{path}:{number}: expected CLASS X Y WIDTH HEIGHT, as shares from 0 to 1")
        if values and values[0] == 0:
            people.append([*values, 1][1:6])
    return np.array(people, float).reshape(-1, 5)
