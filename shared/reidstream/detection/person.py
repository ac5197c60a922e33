"""The shipped person detector, and files trained or specialised like it."""

from collections.abc import Sequence

import cv2
import numpy as np

from reidstream.arrays import Floats, Pixels
from reidstream.detection.base import LOWEST_SCORE
from reidstream.detection.classes import class_numbers
from reidstream.detection.grid import cells, corners, fit_to_budget
from reidstream.detection.selection import select
from reidstream.inference.runtime import Network

PIXELS = 96 * 1024
# The network estimates a box's overlap with a person, which falls short of the chance that it is one.
ODDS_FACTOR = 1.3
_LIFTED_SHADOWS = np.round(255 * np.linspace(0, 1, 256) ** 0.7).astype(np.uint8)


def prepare(frame_rgb: Pixels) -> Pixels:
    """The network's input. Lifting the shadows costs 0.1 ms and finds more people in dark corners."""
    return cv2.LUT(fit_to_budget(frame_rgb, PIXELS), _LIFTED_SHADOWS)


class PersonDetector:
    """The file takes (1, H, W, 3) RGB and gives (1, 5, N): each cell's shift, log size and logit.

    Decoding the few likely cells here is a tenth quicker than decoding them all in the file.
    """

    def __init__(self, network: Network, classes: Sequence[str], name: str) -> None:
        class_numbers(classes, ["person"], name)
        self._network = network

    def detect(self, frame_rgb: Pixels, moving_xyxy: Floats) -> tuple[Floats, Floats]:
        height, width = frame_rgb.shape[:2]
        small_rgb = prepare(frame_rgb)
        rows, columns = small_rgb.shape[:2]
        [[answers]] = self._network(small_rgb[None])
        odds = ODDS_FACTOR * np.exp(answers[4].clip(-20, 20))
        likely = odds > LOWEST_SCORE
        answers, places, odds = answers.T[likely], cells(columns, rows)[likely], odds[likely]
        cell_size = places[:, 2:] * (width / columns, height / rows)
        centres = (places[:, :2] + 0.5 + 2 * answers[:, :2]) * cell_size
        return select(
            corners(centres, np.exp(answers[:, 2:4]) * cell_size), odds / (1 + odds), (width, height)
        )
