"""The detection loss, with task-aligned assignment (Feng et al. 2021)."""

import torch
from torch import Tensor
from torch.nn import functional

from reidstream.training.detector.geometry import area, generalised_iou, iou

CELLS_PER_PERSON = 10
BOX_WEIGHT = 3.0


def detection_loss(boxes_xyxy: Tensor, logits: Tensor, places: Tensor, truth: Tensor) -> Tensor:
    """The network's guesses, (B, A, 4), (B, A) and (A, 2), against the atlas's boxes (B, G, 5)."""
    targets, wanted_xyxy, counted = assign(boxes_xyxy.detach(), logits.detach(), places, truth)
    scoring = counted * functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    placing = targets * (1 - generalised_iou(boxes_xyxy, wanted_xyxy))
    # Or the heads in a few crowds would outweigh everybody else.
    weights = truth[..., 4].sum(1, keepdim=True).clamp(min=4) ** -0.6
    return (weights * (scoring + BOX_WEIGHT * placing)).sum() / (weights * targets).sum().clamp(min=1)


def assign(boxes_xyxy: Tensor, logits: Tensor, places: Tensor, truth: Tensor) -> tuple[Tensor, ...]:
    """Each cell's target score (B, A), its person's box (B, A, 4), and whether it counts (B, A).

    A person goes to the cells inside them that already guess them best; the best one's target is its IoU.
    """
    each = truth[:, :, None]
    reach = ((each[..., 2:4] - each[..., :2]) / 2).clamp(min=5)  # the narrowest person still covers a cell
    inside = ((places - (each[..., :2] + each[..., 2:4]) / 2).abs() < reach).all(-1) & (area(each) > 0)
    is_person = each[..., 4] > 0
    overlaps = iou(boxes_xyxy[:, None], each) * (inside & is_person)
    alignment = logits.sigmoid().sqrt()[:, None] * overlaps**6
    claimed = (alignment >= alignment.topk(CELLS_PER_PERSON).values[..., -1:]) & (alignment > 0)
    owner = (overlaps * claimed).argmax(1, keepdim=True)
    claimed &= owner == torch.arange(truth.shape[1], device=truth.device)[:, None]
    alignment = alignment * claimed
    best_overlap = (overlaps * claimed).amax(2, keepdim=True)
    targets = (alignment / (alignment.amax(2, keepdim=True) + 1e-20) * best_overlap).amax(1)
    counted = claimed.any(1) | ~(inside & ~is_person).any(1)
    return targets, truth[..., :4].take_along_dim(owner.mT, 1), counted
