"""Boxes around whatever stands in front of a learned background."""

import cv2
import numpy as np

from reidstream.arrays import Floats, Pixels
from reidstream.video.difference import SQUARE, beyond_noise, edges, relit

HOLD_S = 60.0  # Whatever stays longer than this in one place becomes scenery.
_LEARN_S = 5.0
_LUMA_FLOOR, _COLOUR_FLOOR = 14, 9
_SHADOW = 0.6  # the least share of the light that a shadow leaves
_SWAMPED = 0.5  # of the view
_MIN_HEIGHT = 0.06  # of the view
_MAX_WIDTH = 2.0  # in the box's own heights
_JOIN = np.ones((9, 3), np.uint8)  # Heads, bodies and legs lie above one another.


class Background:
    def __init__(self, planes: list[Pixels], watched: Pixels) -> None:
        self._planes = [plane.astype(np.float32) for plane in planes]
        self._watched = watched
        self._covered_s: Pixels = np.zeros(watched.shape, np.float32)

    def boxes(self, planes: list[Pixels], elapsed_s: float) -> Floats:
        """(K, 4) in the pixels of `planes`, which are Y, U and V. Learns from what lies outside them."""
        learned = [cv2.convertScaleAbs(plane) for plane in self._planes]
        learned[0] = relit(learned[0], planes[0])
        mask = self._foreground(planes, learned)
        if cv2.countNonZero(mask) > _SWAMPED * mask.size:  # The lights were switched, or the camera moved.
            self._planes = [plane.astype(np.float32) for plane in planes]
            mask[:] = 0
        boxes, scenery = [], np.zeros_like(mask)
        edges_now, edges_learned = edges(planes[0]), edges(learned[0])
        for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
            x, y, width, height = cv2.boundingRect(outline)
            rim = tuple(outline[:, 0, ::-1].T.astype(np.intp))
            # An outline that only the background has is the ghost of somebody who was in the first frame.
            if edges_learned[rim].sum() > edges_now[rim].sum():
                cv2.drawContours(scenery, [outline], -1, 255, cv2.FILLED)
            elif height >= _MIN_HEIGHT * len(mask) and 3 <= width <= _MAX_WIDTH * height:
                boxes.append((x, y, x + width, y + height))

        self._covered_s = cv2.copyTo(self._covered_s + elapsed_s, mask)
        scenery[self._covered_s > HOLD_S] = 255
        scenery, clear = cv2.dilate(scenery, SQUARE), cv2.bitwise_not(cv2.dilate(mask, SQUARE))
        for plane, model in zip(planes, self._planes, strict=True):
            cv2.accumulateWeighted(plane, model, min(1.0, elapsed_s / _LEARN_S), clear)
            cv2.accumulateWeighted(plane, model, 1.0, scenery)
        return np.array(boxes, np.float32).reshape(-1, 4)

    def _foreground(self, planes: list[Pixels], learned: list[Pixels]) -> Pixels:
        luma, blue, red = (cv2.absdiff(*pair) for pair in zip(planes, learned, strict=True))
        shadow: Pixels = cv2.inRange(planes[0], cv2.convertScaleAbs(learned[0], alpha=_SHADOW), learned[0])
        mask: Pixels = beyond_noise(luma, _LUMA_FLOOR) & ~shadow | beyond_noise(
            cv2.add(blue, red), _COLOUR_FLOOR
        )
        return cv2.bitwise_and(
            cv2.morphologyEx(cv2.medianBlur(mask, 3), cv2.MORPH_CLOSE, _JOIN), self._watched
        )
