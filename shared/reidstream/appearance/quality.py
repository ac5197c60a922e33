"""How much a crop can say about who it shows, from 0 (nothing) to 1."""

import cv2
import numpy as np

from reidstream.arrays import Floats, Pixels
from reidstream.boxes import areas, intersections, ious

MAX_IOU = 0.25
LIKELY_SCORE = 0.3  # fainter boxes are mostly doubles and furniture: they hide nobody
EDGE_PX = 2


def box_qualities(boxes_xyxy: Floats, scores: Floats, frame_size: tuple[int, int]) -> Floats:
    """(N,) from geometry and score alone: isolated, whole, large enough and confident."""
    widths, heights = (boxes_xyxy[:, 2:] - boxes_xyxy[:, :2]).T
    rivals = (scores >= LIKELY_SCORE) & ~np.eye(len(scores), dtype=bool)
    overlap = (ious(boxes_xyxy, boxes_xyxy) * rivals).max(axis=1, initial=0)
    # Of two people who overlap, the one whose feet are lower in the picture stands in front.
    nearer = boxes_xyxy[:, 3] > boxes_xyxy[:, 3:] - 0.05 * heights[:, None]
    hidden_area = (intersections(boxes_xyxy, boxes_xyxy) * (rivals & nearer)).max(axis=1, initial=0)
    hidden = hidden_area / np.maximum(areas(boxes_xyxy), 1)
    isolated = (overlap < MAX_IOU) * (1 - overlap) * _ramp(hidden, 0.6, 0.1)

    # A person cut by a side of the frame shows a sliver; one cut by the bottom still shows a torso.
    width, height = frame_size
    at_side = (boxes_xyxy[:, 0] < EDGE_PX) | (boxes_xyxy[:, 2] > width - EDGE_PX)
    at_end = (boxes_xyxy[:, 1] < EDGE_PX) | (boxes_xyxy[:, 3] > height - EDGE_PX)
    whole = np.where(at_side, 0.7 * _ramp(widths / np.maximum(heights, 1), 0.15, 0.4), 1) * (1 - 0.2 * at_end)

    large = _ramp(heights, 16, 80) * (widths >= 6)
    qualities: Floats = isolated * whole * large * _ramp(scores, 0.2, 0.6)
    return qualities


def sharpness(crop_rgb: Pixels) -> float:
    """Fine detail relative to contrast, so that a dark crop is not taken for a blurred one."""
    grey = cv2.cvtColor(cv2.resize(crop_rgb, (32, 64)), cv2.COLOR_RGB2GRAY)
    contrast = cv2.meanStdDev(grey)[1].item()
    detail = cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S))[1].item()
    return min(contrast / 4, 1) * min(detail / max(contrast, 1) / 0.35, 1)


def _ramp(values: Floats, useless: float, perfect: float) -> Floats:
    return np.clip((values - useless) / (perfect - useless), 0, 1)
