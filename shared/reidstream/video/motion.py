"""Whether a frame is worth a detector's time, and where things move."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from msgspec import Struct

from reidstream.arrays import Floats, Pixels
from reidstream.observations import NO_BOXES, Movement
from reidstream.video.background import Background
from reidstream.video.difference import beyond_noise, edges, relit
from reidstream.video.picture import Picture

Polygon = Sequence[Sequence[float]]

FULL_LOOK_S = 5.0
OPENING_S = 0.5  # Every frame is looked at for this long, so that people who already sit still get tracks.
RESTLESS_LOOK_S = 1.0
_SIDE = 480
_FLOOR = 6  # grey levels
_EDGE_SHARE = 0.2  # A key frame redraws every edge a little differently, by about this share of its contrast.
_LIGHT_SHARE = 0.07  # Lamps flicker and soft shadows pass in proportion to the brightness.
_MIN_PIXELS = 8
_HABIT_S = 10.0
_RESTLESS = 0.15  # the share of recent time for which a place has been changing
_LARGE_SHARE = 0.01  # of the view: a change that counts wherever it is
_MOST_PATCHES = 32
_NEARBY = np.ones((7, 7), np.uint8)


class Motion(Struct):
    look: bool
    movement: Movement  # in source pixels


class MotionTest:
    """Shown one camera's pictures in order. `ignored` is in source pixels. `boxes` triples the cost."""

    def __init__(self, ignored: Sequence[Polygon] = (), *, boxes: bool = True) -> None:
        self._ignored = ignored
        self._wants_boxes = boxes
        self._source_size: tuple[int, int] | None = None
        self._background: Background | None = None
        self._was_moving = False
        self._started_s = self._looked_s = self._compared_s = 0.0

    def look(self, picture: Picture) -> Motion:
        luma = picture.plane(0, _SIDE)
        smooth = cv2.blur(luma, (3, 3))
        if picture.source_size != self._source_size:
            self._start(picture, smooth)
        time_s = picture.time_s
        moving, stirring = self._compare(smooth, time_s)
        wait_s = RESTLESS_LOOK_S if stirring else FULL_LOOK_S
        # The look after the last motion shows where people came to rest, or that they have gone.
        look = moving or self._was_moving or time_s - self._started_s < OPENING_S
        look = look or time_s - self._looked_s > wait_s - 0.01
        self._was_moving = moving
        boxes = NO_BOXES
        if look:
            if self._wants_boxes:
                planes = [luma, picture.plane(1, _SIDE), picture.plane(2, _SIDE)]
                self._background = self._background or Background(planes, self._watched)
                boxes = self._background.boxes(planes, time_s - self._looked_s)
            self._remember(smooth, time_s)
        return Motion(look, Movement(boxes, self._changed_xyxy).scaled(np.tile(self._scale, 2)))

    def _start(self, picture: Picture, smooth: Pixels) -> None:
        self._source_size = picture.source_size
        self._scale = np.divide(picture.source_size, smooth.shape[::-1], dtype=np.float32)
        self._watched = np.full_like(smooth, 255)
        for polygon in self._ignored:
            cv2.fillPoly(self._watched, [np.round(np.divide(polygon, self._scale)).astype(np.int32)], 0)
        self._habit = np.zeros(smooth.shape, np.float32)
        self._background, self._changed_xyxy = None, NO_BOXES
        self._started_s = self._compared_s = picture.time_s
        self._remember(smooth, picture.time_s)

    def _remember(self, smooth: Pixels, time_s: float) -> None:
        self._seen, self._looked_s = smooth, time_s
        self._slack = cv2.addWeighted(edges(smooth), _EDGE_SHARE, smooth, _LIGHT_SHARE, 0)

    def _compare(self, smooth: Pixels, time_s: float) -> tuple[bool, bool]:
        """Whether something moves, and whether anything changed at all, since the last look.

        Comparing with the last look, not the last frame, lets the slowest walker add up to a change. A small
        change in a place that keeps changing (a clock, a screen, somebody typing) is not motion.
        """
        difference = cv2.absdiff(smooth, relit(self._seen, smooth))
        changed: Pixels = cv2.bitwise_and(beyond_noise(difference, _FLOOR, self._slack), self._watched)
        count = cv2.countNonZero(changed)
        fresh = count and int(np.count_nonzero(changed & (self._habit < 255 * _RESTLESS)))
        rate = 1 - math.exp((self._compared_s - time_s) / _HABIT_S)
        cv2.accumulateWeighted(spread := cv2.dilate(changed, _NEARBY), self._habit, rate)
        if fresh >= _MIN_PIXELS:  # Otherwise they are kept: whoever stops is where things last changed.
            self._changed_xyxy = _tallest_patches(spread)
        self._compared_s = time_s
        return fresh >= _MIN_PIXELS or count > _LARGE_SHARE * changed.size, count >= _MIN_PIXELS


def _tallest_patches(mask: Pixels) -> Floats:
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    tallest = sorted(map(cv2.boundingRect, outlines), key=lambda box: -box[3])[:_MOST_PATCHES]
    return np.array([(x, y, x + width, y + height) for x, y, width, height in tallest], np.float32)
