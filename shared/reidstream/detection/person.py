"""The shipped person detector, and files trained or specialised like it."""

from collections.abc import Sequence

import cv2
import numpy as np

from reidstream.arrays import Floats, Pixels
from reidstream.detection.base import LOWEST_SCORE
from reidstream.detection.classes import class_numbers
from reidstream.detection.closer import believed, choose_window
from reidstream.detection.grid import cells, corners, fit_to_budget
from reidstream.detection.selection import select
from reidstream.inference.runtime import Network
from reidstream.observations import STILL, Movement

PIXELS = 96 * 1024
CLOSER_PIXELS = 128 * 128
# The network estimates a box's overlap with a person, which falls short of the chance that it is one.
ODDS_FACTOR = 1.3
_LIFTED, _LIFTED_MORE = (np.round(255 * np.linspace(0, 1, 256) ** g).astype(np.uint8) for g in (0.7, 0.55))


def prepare(frame_rgb: Pixels) -> Pixels:
    """The network's input. Lifting the shadows costs 0.1 ms and finds more people in dark corners."""
    return cv2.LUT(fit_to_budget(frame_rgb, PIXELS), _LIFTED)


class PersonDetector:
    """Looks at the whole frame, and then closer at one place, if any is in doubt."""

    def __init__(self, network: Network, classes: Sequence[str], name: str) -> None:
        class_numbers(classes, ["person"], name)
        self._network = network

    def detect(self, frame_rgb: Pixels, movement: Movement = STILL) -> tuple[Floats, Floats]:
        size = frame_rgb.shape[1], frame_rgb.shape[0]
        boxes_xyxy, scores = self._look(prepare(frame_rgb), size)
        if (window := choose_window(boxes_xyxy, scores, movement.changed_xyxy, size)) is None:
            return boxes_xyxy, scores
        left, top, right, bottom = window.tolist()
        close_rgb = cv2.LUT(fit_to_budget(frame_rgb[top:bottom, left:right], CLOSER_PIXELS), _LIFTED_MORE)
        close_xyxy, close_scores = self._look(close_rgb, (right - left, bottom - top))
        close_xyxy += (left, top, left, top)
        kept = believed(close_xyxy, window, movement.changed_xyxy, size)
        return select(np.vstack([boxes_xyxy, close_xyxy[kept]]), np.append(scores, close_scores[kept]), size)

    def _look(self, small_rgb: Pixels, size: tuple[int, int]) -> tuple[Floats, Floats]:
        """The file takes (1, H, W, 3) RGB and gives (1, 5, N): each cell's shift, log size and logit.

        Decoding the few likely cells here is a tenth quicker than decoding them all in the file.
        """
        rows, columns = small_rgb.shape[:2]
        [[answers]] = self._network(small_rgb[None])
        odds = ODDS_FACTOR * np.exp(answers[4].clip(-20, 20))
        likely = odds > LOWEST_SCORE
        answers, places, odds = answers.T[likely], cells(columns, rows)[likely], odds[likely]
        cell_size = places[:, 2:] * (size[0] / columns, size[1] / rows)
        centres = (places[:, :2] + 0.5 + 2 * answers[:, :2]) * cell_size
        return select(corners(centres, np.exp(answers[:, 2:4]) * cell_size), odds / (1 + odds), size)
