"""Lay out the shipped embedder's data as `train/` folders of 128×64 crops. See docs/embedder.md.

python -m benchmarks.embedder_data SOURCES OUT

cuhk03/{train,val}/PERSON_SHOT.jpg     detected boxes of the first camera pair
sysu/camN/PERSON/*.jpg                 as published
regdb/PERSON/*.bmp                     the published Visible folder
pku/{train,val/all_imgs}/PERSON/CAMERA_VIEW.png
photographs/SET/                       pictures with YOLO boxes
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from reidstream.appearance.crops import resize_crop
from reidstream.appearance.describe import crop
from reidstream.arrays import Pixels
from reidstream.boxes import ious
from reidstream.evaluation.boxed_pictures import read_boxed_pictures
from reidstream.evaluation.datasets import list_pictures, spread
from reidstream.video.pictures import encode_jpeg, read_picture

Crops = Iterator[tuple[Pixels, str, int]]  # picture, person, camera


def cuhk03(folder: Path) -> Crops:
    for part in ("train", "val"):
        for path in list_pictures(folder / part):
            person, shot = path.stem.split("_")
            yield read_picture(path), part + person, 1 + int(shot) // 5


def sysu(folder: Path) -> Crops:
    """A folder holds neighbouring frames. Cameras 3 and 6 are infrared, and get a smaller share."""
    for place in sorted(folder.glob("cam*/*/")):
        camera = int(place.parent.name[-1])
        for path in spread(list_pictures(place), 2 if camera in (3, 6) else 8):
            yield read_picture(path), place.name, camera


def regdb(folder: Path) -> Crops:
    for place in sorted(folder.glob("*/")):
        for path in spread(list_pictures(place), 3):
            yield read_picture(path), place.name, 1


def pku(folder: Path) -> Crops:
    for path in list_pictures(folder / "train") + list_pictures(folder / "val" / "all_imgs"):
        yield read_picture(path), path.parent.name, int(path.stem[:2])


def photographs(folder: Path) -> Crops:
    """Upright, unhidden people in pictures with YOLO boxes: more kinds of clothes and poses."""
    for part in sorted(folder.iterdir()):
        for number, picture in enumerate(read_boxed_pictures([part])):
            boxes_xyxy = picture.truth.boxes_xyxy
            widths, heights = (boxes_xyxy[:, 2:] - boxes_xyxy[:, :2]).T
            alone = (ious(boxes_xyxy, boxes_xyxy) > 0.25).sum(axis=1) == 1
            for row in np.flatnonzero(
                alone & (heights >= 70) & (heights > 1.3 * widths) & (heights < 4.5 * widths)
            ):
                yield crop(picture.picture_rgb, boxes_xyxy[row]), f"{part.name}{number}-{row}", 1


def main(sources: Path, out: Path) -> None:
    for read in (cuhk03, sysu, regdb, pku, photographs):
        folder = out / read.__name__ / "train"
        folder.mkdir(parents=True, exist_ok=True)
        for number, (crop_rgb, person, camera) in enumerate(read(sources / read.__name__)):
            jpeg = encode_jpeg(resize_crop(crop_rgb, (128, 64)), 88)
            (folder / f"{person}_c{camera}_{number:05}.jpg").write_bytes(jpeg)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
