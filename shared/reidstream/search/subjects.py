"""The people in a picture or a clip, each with their vectors."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from msgspec.structs import replace

from reidstream.appearance import Embedder
from reidstream.appearance.describe import MIN_QUALITY, crop
from reidstream.appearance.quality import box_qualities
from reidstream.arrays import Floats, Pixels
from reidstream.boxes import ious
from reidstream.detection import Detector
from reidstream.errors import ReidstreamError
from reidstream.observations import NO_BOXES, Detections
from reidstream.perception import THUMBNAIL_SIDE
from reidstream.search.clips import read_clip
from reidstream.search.results import Subject
from reidstream.video.picture import fit
from reidstream.video.pictures import decode_picture, encode_jpeg

MOST_SUBJECTS = 24
LIKELY_SCORE = 0.4  # lenient, as the user chooses
FRAME_SIDE = 960

_PICTURE_MARKS = (b"\xff\xd8", b"\x89PNG", b"BM", b"II*", b"MM\0", b"P5", b"P6", b"GIF8")


class Look(NamedTuple):
    """One box around one person."""

    box_xyxy: Floats
    score: float
    quality: float
    vector: Floats
    subject: Subject

    @property
    def prominence(self) -> float:
        return self.quality * math.sqrt(self.subject.box[2] * self.subject.box[3])


class Described(NamedTuple):
    subject: Subject
    vector: Floats  # (D,) the mean of their looks


class Finder:
    """The detector is not loaded for what is plainly a crop."""

    def __init__(self, embedder: Embedder, detector: Callable[[], Detector]) -> None:
        self._embedder, self._detector = embedder, detector

    def find(self, data: bytes) -> list[Described]:
        """Most prominent first."""
        if data.startswith(_PICTURE_MARKS) or data[8:12] == b"WEBP":
            people = [[look] for look in self._in_picture(decode_picture(data))]
        else:
            people = self._in_clip(data)
        if not people:
            raise ReidstreamError("found nobody to search for in this file. Crop it to the person.")
        people.sort(key=lambda looks: -sum(look.prominence for look in looks))
        described = []
        for number, looks in enumerate(people[:MOST_SUBJECTS], 1):
            subject = replace(max(looks, key=lambda look: look.prominence).subject, number=number)
            vector = np.average([look.vector for look in looks], 0, [look.quality for look in looks])
            described.append(Described(subject, vector))
        return described

    def _in_picture(self, frame_rgb: Pixels, scale: float = 1, time_s: float | None = None) -> list[Look]:
        """`scale` leads to the file's own pixels. A tall picture without a detection counts as a crop."""
        size = width, height = frame_rgb.shape[1], frame_rgb.shape[0]
        boxes_xyxy: Floats = NO_BOXES
        if not _is_crop(*size):
            small = cv2.resize(frame_rgb, fit(size, FRAME_SIDE), interpolation=cv2.INTER_AREA)
            boxes_xyxy, scores = self._detector().detect(small)
            likely = np.flatnonzero(scores >= LIKELY_SCORE)[: 4 * MOST_SUBJECTS]
            boxes_xyxy, scores = boxes_xyxy[likely] * (width / small.shape[1]), scores[likely]
        if not len(boxes_xyxy):
            if not _is_crop(*size) and (width > height or time_s is not None):
                return []
            boxes_xyxy, scores = np.array([[0, 0, *size]], np.float32), np.ones(1, np.float32)
        crops_rgb = [crop(frame_rgb, box) for box in boxes_xyxy]
        # Whoever the user points at is searched for, however poor the view.
        qualities = np.maximum(box_qualities(boxes_xyxy, scores, size), MIN_QUALITY)
        rows = zip(boxes_xyxy, scores, qualities, self._embedder.embed(crops_rgb), crops_rgb, strict=True)
        return [
            Look(box, score, quality, vector, _subject(pixels, box * scale, time_s))
            for box, score, quality, vector, pixels in rows
            if vector.any()
        ]

    def _in_clip(self, data: bytes) -> list[list[Look]]:
        """Each track's looks. A clip that is too short for any track counts as its best frame."""
        from reidstream.tracking import create_tracker

        tracker, frames, tracks = (
            create_tracker(),
            dict[int, list[Look]](),
            defaultdict[int, list[Look]](list),
        )
        for picture in read_clip(data, FRAME_SIDE):
            scale = picture.source_size[0] / picture.size[0]
            looks = frames[picture.number] = self._in_picture(picture.rgb(), scale, picture.time_s)
            if _is_crop(*picture.size):
                tracks[0] += looks
                continue
            step = tracker.update(
                self._detections(looks), picture.time_s, picture.number, frame_size=picture.size
            )
            points = step.points
            for track, number, box in zip(points.tracks, points.frames, points.boxes_xyxy, strict=True):
                if seen := frames[number]:
                    tracks[track].append(seen[ious(box[None], self._detections(seen).boxes_xyxy).argmax()])
        followed = [looks for looks in tracks.values() if looks]
        return followed or [[look] for look in max(frames.values(), key=len)]

    def _detections(self, looks: list[Look]) -> Detections:
        def column(field: str, *shape: int) -> Floats:
            return np.array([getattr(look, field) for look in looks], np.float32).reshape(len(looks), *shape)

        vectors = column("vector", self._embedder.dimension)
        return Detections(column("box_xyxy", 4), column("score"), vectors, column("quality"))


def _is_crop(width: int, height: int) -> bool:
    """Taller than any phone's screen, or too small to be a camera's frame."""
    return height > 2.3 * width or (height >= 1.4 * width and width < 300) or max(width, height) <= 160


def _subject(crop_rgb: Pixels, box_xyxy: Floats, time_s: float | None) -> Subject:
    left, top, right, bottom = (round(side) for side in box_xyxy.tolist())
    small = cv2.resize(crop_rgb, fit(crop_rgb.shape[1::-1], THUMBNAIL_SIDE), interpolation=cv2.INTER_AREA)
    return Subject(0, (left, top, right - left, bottom - top), time_s, encode_jpeg(small))
