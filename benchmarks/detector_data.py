"""Lay out varied pictures, model-labelled by the shipped detector, to slim it on. See docs/detector.md.

python -m benchmarks.detector_data SOURCES OUT [SET...]

coco/*.jpg                          COCO 2014, squeezed to 256×256
cctv/                               "Human detection dataset"
voc/*.jpg                           PASCAL VOC 2012's pictures with people
penn/{PNGImages,PedMasks}/          Penn-Fudan, as published
mixed/, indoor/                     Roboflow exports in YOLO's format
mot/SEQUENCE/img1/                  MOTChallenge sequences
"""

import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from reidstream.arrays import Pixels
from reidstream.detection import load_detector
from reidstream.evaluation.average_precision import Truth
from reidstream.evaluation.boxed_pictures import MASK_SUFFIX, BoxedPicture, truth_from_scores
from reidstream.evaluation.datasets import list_pictures
from reidstream.video.pictures import read_picture

Pictures = Iterator[BoxedPicture]
PIXELS = 448 * 336
MOT_PIXELS = 960 * 540
teacher = cache(lambda: load_detector("default"))


def model_labelled(picture_rgb: Pixels) -> BoxedPicture:
    return BoxedPicture(picture_rgb, truth_from_scores(*teacher().detect(picture_rgb)))


def labelled(paths: Iterable[Path]) -> Pictures:
    return (model_labelled(read_picture(path)) for path in paths)


def coco(folder: Path) -> Pictures:
    for path in list_pictures(folder):
        yield model_labelled(cv2.resize(read_picture(path), (288, 240)))  # most were wider than tall


def cctv(folder: Path) -> Pictures:
    return labelled(sorted(folder.rglob("*.png")))


def voc(folder: Path) -> Pictures:
    return labelled(list_pictures(folder))


def penn(folder: Path) -> Pictures:
    return labelled(list_pictures(folder / "PNGImages"))


def cutouts(folder: Path) -> Pictures:
    for path in list_pictures(folder.parent / "penn" / "PNGImages"):
        numbers = cv2.imread(
            str(path.parents[1] / "PedMasks" / f"{path.stem}_mask.png"), cv2.IMREAD_GRAYSCALE
        )
        for number in np.unique(numbers)[1:]:
            left, top, width, height = cv2.boundingRect(mask := 255 * (numbers == number).astype(np.uint8))
            if height > 100 and cv2.countNonZero(mask) > 0.4 * width * height:
                place = np.s_[top : top + height, left : left + width]
                truth = Truth(np.array([[0, 0, width, height]], float), np.empty((0, 4)))
                yield BoxedPicture(read_picture(path)[place], truth, mask[place])


def mixed(folder: Path) -> Pictures:
    """One of the export's distorted copies of each picture."""
    return labelled({path.name.partition(".rf.")[0]: path for path in sorted(folder.rglob("*.jpg"))}.values())


def indoor(folder: Path) -> Pictures:
    return labelled(sorted(folder.rglob("*.jpg"))[::20])


def mot(folder: Path) -> Pictures:
    return labelled(sorted(folder.glob("*/img1/*.jpg"))[::6])


def write(picture: BoxedPicture, path: Path, most_pixels: int) -> None:
    size = np.array(picture.picture_rgb.shape[1::-1])
    smaller = (size * min(1, np.sqrt(most_pixels / size.prod()))).astype(int).tolist()
    pixels = cv2.resize(picture.picture_rgb[..., ::-1], smaller, interpolation=cv2.INTER_AREA)
    cv2.imwrite(str(path.with_suffix(".webp")), pixels, [cv2.IMWRITE_WEBP_QUALITY, 60])
    if picture.mask is not None:
        cv2.imwrite(str(path.with_suffix(MASK_SUFFIX)), picture.mask)
    lines = []
    for boxes_xyxy, confidence in ((picture.truth.boxes_xyxy, 1), (picture.truth.ignored_xyxy, 0)):
        for low, high in (boxes_xyxy.reshape(-1, 2, 2) / size).clip(0, 1):
            shares = " ".join(f"{value:.4f}" for value in (*(low + high) / 2, *(high - low)))
            lines.append(f"0 {shares} {confidence}\n")
    path.with_suffix(".txt").write_text("".join(lines))


def main(sources: Path, out: Path, chosen: list[str]) -> None:
    for read in (coco, cctv, voc, penn, cutouts, mixed, indoor, mot):
        if (name := read.__name__) in chosen or not chosen:
            (out / name).mkdir(parents=True, exist_ok=True)
            for number, picture in enumerate(read(sources / name)):
                write(picture, out / name / f"{number:05}", MOT_PIXELS if read is mot else PIXELS)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
