"""Labelled frames of real cameras, as the pipeline's detector gets them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from reidstream.evaluation.average_precision import Truth
from reidstream.observations import Movement
from reidstream.video.motion import MotionTest
from reidstream.video.reader import read_frames
from reidstream.video.source import parse_source

CAMERAS = (
    "street/pets",
    "street/mot17-09",
    "terrace/c0",
    "wisenet-1/cam1",
    "wisenet-1/cam2",
    "wisenet-1/cam3",
    "wisenet-5/cam1",
    "wisenet-7/cam1",
    "wisenet-7/cam2",
)
EMPTY_CAMERAS = ("wisenet-5/cam6", "wisenet-7/cam6")


def video_of(data: Path, camera: str) -> Path:
    return next(path for path in data.glob(f"{camera}.*") if path.suffix in (".mp4", ".avi"))


class Labelled(NamedTuple):
    jpeg: bytes
    movement: Movement
    truth: Truth


def labelled_frames(data: Path, camera: str, most: int, from_share: float = 0) -> list[Labelled]:
    """Up to `most` evenly spread JPEGs that show somebody, or any of an empty camera's."""
    rows = np.array([line.split(",") for line in (data / f"{camera}.gt.txt").read_text().split()], float)
    rows = rows.reshape(-1, 9)
    frames, motion = [], MotionTest(boxes=False)
    for picture in read_frames(parse_source(str(video_of(data, camera)))):
        here = rows[rows[:, 0] == picture.number]
        boxes_xyxy = np.hstack([here[:, 2:4], here[:, 2:4] + here[:, 4:6]])
        scale, scored = picture.size[0] / picture.source_size[0], here[:, 6] == 1
        boxes_xyxy = np.clip(boxes_xyxy, 0, picture.source_size * 2) * scale
        truth = Truth(boxes_xyxy[scored], boxes_xyxy[~scored])
        frames.append(Labelled(picture.jpeg(), motion.look(picture).movement.scaled(scale), truth))
    frames = frames[int(from_share * len(frames)) :]
    frames = [frame for frame in frames if len(frame.truth.boxes_xyxy) or not len(rows)]
    return [frames[int(at)] for at in np.linspace(0, len(frames) - 1, min(most, len(frames)))]
