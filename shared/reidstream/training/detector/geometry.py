"""Boxes as tensors whose last axis starts with left, top, right, bottom. All of it broadcasts."""

import torch
from torch import Tensor


def area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def intersection(first: Tensor, second: Tensor) -> Tensor:
    sides = torch.minimum(first[..., 2:4], second[..., 2:4]) - torch.maximum(first[..., :2], second[..., :2])
    width, height = sides.clamp(min=0).unbind(-1)
    return width * height


def iou(first: Tensor, second: Tensor) -> Tensor:
    shared = intersection(first, second)
    return shared / (area(first) + area(second) - shared + 1e-6)


def generalised_iou(first: Tensor, second: Tensor) -> Tensor:
    """Rezatofighi et al. 2019: it still has a gradient when the boxes lie apart."""
    sides = torch.maximum(first[..., 2:4], second[..., 2:4]) - torch.minimum(first[..., :2], second[..., :2])
    union = area(first) + area(second) - intersection(first, second)
    return iou(first, second) - 1 + union / (sides[..., 0] * sides[..., 1] + 1e-6)
