"""The people in a picture or a clip, each with their vectors."""

import io
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import av
import cv2
import numpy as np

from reidstream.appearance import Embedder
from reidstream.appearance.describe import crop
from reidstream.arrays import Floats, Pixels
from reidstream.detection import Detector
from reidstream.errors import ReidstreamError
from reidstream.perception import THUMBNAIL_SIDE, perceive
from reidstream.search.results import Subject
from reidstream.video.picture import Converter, Picture, fit
from reidstream.video.pictures import MAX_PIXELS, decode_picture, encode_jpeg
from reidstream.video.timing import TimedFrame

MAX_CLIP_S = 60
MAX_CLIP_FRAMES = 7500  # a minute at 120 a second, whatever the file claims
CLIP_RATE_HZ = 3
MOST_SUBJECTS = 24
LIKELY_SCORE = 0.5
FRAME_SIDE = 960

_NO_MOTION = np.zeros((0, 4), np.float32)
_PICTURE_MARKS = (b"\xff\xd8", b"\x89PNG", b"BM", b"II*", b"MM\0", b"P5", b"P6", b"GIF8")
# Formats that hold their own video. A playlist would make FFmpeg open whatever it names.
_CLIP_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,asf,h264,hevc",
    "protocol_whitelist": "none",
    "max_pixels": str(MAX_PIXELS),
    "threads": "1",
}
_NOT_MEDIA = (
    "this is neither a picture (JPEG, PNG, WebP, BMP, TIFF) nor a whole clip (MP4, MOV, MKV, AVI, TS)."
)


class Look(NamedTuple):
    """One box around one person."""

    prominence: float
    vector: Floats
    subject: Subject


class Described(NamedTuple):
    subject: Subject
    vectors: Floats  # (K, D)


def find_subjects(data: bytes, embedder: Embedder, detector: Callable[[], Detector]) -> list[Described]:
    """Most prominent first. The detector is not loaded for what is plainly a crop."""
    if data.startswith(_PICTURE_MARKS) or data[8:12] == b"WEBP":
        people = [[look] for look in _in_picture(decode_picture(data), embedder, detector)]
    else:
        people = _in_clip(data, embedder, detector)
    if not people:
        raise ReidstreamError("found nobody to search for in this file. Crop it to the person.")
    people.sort(key=lambda looks: -sum(look.prominence for look in looks))
    described = []
    for number, looks in enumerate(people[:MOST_SUBJECTS], 1):
        subject = max(looks, key=lambda look: look.prominence).subject
        subject.number = number
        described.append(Described(subject, np.array([look.vector for look in looks])))
    return described


def _in_picture(frame_rgb: Pixels, embedder: Embedder, detector: Callable[[], Detector]) -> list[Look]:
    height, width = frame_rgb.shape[:2]
    boxes_xyxy = np.zeros((0, 4))
    if not _is_crop(width, height):
        small = cv2.resize(frame_rgb, fit((width, height), FRAME_SIDE), interpolation=cv2.INTER_AREA)
        found_xyxy, scores = detector().detect(small, _NO_MOTION)
        boxes_xyxy = found_xyxy[scores >= LIKELY_SCORE][:100] * (width / small.shape[1])
    if not len(boxes_xyxy) and (height >= width or _is_crop(width, height)):
        boxes_xyxy = np.array([[0, 0, width, height]])
    vectors = embedder.embed([crop(frame_rgb, box) for box in boxes_xyxy]) if len(boxes_xyxy) else ()
    return [_look(frame_rgb, box, one) for box, one in zip(boxes_xyxy, vectors, strict=True) if one.any()]


def _is_crop(width: int, height: int) -> bool:
    """Taller than any phone's screen, or too small to be a camera's frame."""
    return height > 2.3 * width or (height >= 1.4 * width and width < 300) or max(width, height) <= 160


def _in_clip(data: bytes, embedder: Embedder, detector: Callable[[], Detector]) -> list[list[Look]]:
    from reidstream.tracking import create_tracker

    tracker, tracks = create_tracker(), dict[int, list[Look]]()
    for picture in _read_clip(data):
        frame_rgb, size = picture.rgb(), picture.source_size
        if _is_crop(*size):
            tracks.setdefault(0, []).extend(_in_picture(frame_rgb, embedder, detector))
            continue
        detections = perceive(detector(), embedder, frame_rgb, size, _NO_MOTION)
        points = tracker.update(detections, picture.time_s, picture.number, frame_size=size).points
        for row in np.flatnonzero((points.qualities > 0) & (points.detections >= 0)):
            scale = size[0] / picture.size[0]
            look = _look(
                frame_rgb, points.boxes_xyxy[row] / scale, points.vectors[row], scale, picture.time_s
            )
            look = look._replace(prominence=look.prominence * float(points.qualities[row]))
            tracks.setdefault(int(points.tracks[row]), []).append(look)
    return [looks for looks in tracks.values() if looks]


def _read_clip(data: bytes) -> Iterator[Picture]:
    """From memory, as whole frames reach no disk. A clip that breaks off gives what came before."""
    too_long = ReidstreamError(f"a clip may last {MAX_CLIP_S} s. Cut it to the part that shows the person.")
    converter, due_s, number = Converter(FRAME_SIDE), -math.inf, 0
    try:
        with av.open(io.BytesIO(data), "r", options=_CLIP_OPTIONS, metadata_errors="replace") as container:
            if (container.duration or 0) / av.time_base > MAX_CLIP_S + 1:
                raise too_long
            for stream in container.streams.video[:1]:
                period_s = 1 / float(stream.average_rate or stream.guessed_rate or 25)
                for number, frame in enumerate(container.decode(stream), 1):
                    if (time_s := (number - 1) * period_s) > 2 * MAX_CLIP_S or number > MAX_CLIP_FRAMES:
                        raise too_long
                    if time_s >= due_s:
                        due_s = time_s + 0.99 / CLIP_RATE_HZ
                        yield Picture(TimedFrame(number, time_s, frame), converter)
    except (av.FFmpegError, OSError, ValueError):
        pass
    if not number:
        raise ReidstreamError(_NOT_MEDIA)


def _look(
    frame_rgb: Pixels, box_xyxy: Floats, vector: Floats, scale: float = 1, time_s: float | None = None
) -> Look:
    pixels = crop(frame_rgb, box_xyxy)
    left, top, right, bottom = (round(side * scale) for side in box_xyxy.tolist())
    small = cv2.resize(pixels, fit(pixels.shape[1::-1], THUMBNAIL_SIDE), interpolation=cv2.INTER_AREA)
    subject = Subject(0, (left, top, right - left, bottom - top), time_s, encode_jpeg(small))
    return Look(math.sqrt(pixels.size), vector, subject)
