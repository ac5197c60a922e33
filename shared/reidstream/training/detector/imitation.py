"""The losses by which a detector learns from a teacher."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from reidstream.detection.grid import cells
from reidstream.training.detector.detr import WIDTH, Detr
from reidstream.training.detector.geometry import generalised_iou
from reidstream.training.detector.loss import BOX_WEIGHT
from reidstream.training.detector.mosaic import SIDE
from reidstream.training.detector.network import WIDTHS, Guesses, PersonNetwork, guesses
from reidstream.training.folding import fold_norms

DETR_WEIGHT = 3.0  # against the labels' loss
MAP_WEIGHT = 0.3  # against a twin's answers


class DetrImitation(nn.Module):
    """DETR's features (after Cao et al. 2022) pass on what it learned from all of COCO.

    This holds the layers that translate the pupil's maps; the teacher stays out of its state.
    """

    def __init__(self, teacher: Detr, device: torch.device) -> None:
        super().__init__()
        fold_norms(teacher)
        teacher.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._encode = teacher.encode
        self.translate = nn.ModuleList(
            nn.Sequential(nn.Conv2d(inputs, 512, 1), nn.ReLU(), nn.Conv2d(512, outputs, 1))
            for inputs, outputs in zip(WIDTHS[2:], (teacher.backbone.channels[2], WIDTH), strict=True)
        )

    def forward(self, stages: list[Tensor], clean_images: Tensor) -> Tensor:
        """How far the pupil's maps of degraded images are from the teacher's of the clean ones."""
        with torch.no_grad():
            taught, tokens, _ = self._encode(clean_images)
            encoded = torch.unflatten(tokens.mT, 2, stages[3].shape[2:])
        losses = [
            functional.mse_loss(translate(maps), functional.batch_norm(goal, None, None, training=True))
            for translate, maps, goal in zip(self.translate, stages[2:], (taught[2], encoded), strict=True)
        ]
        return DETR_WEIGHT * (losses[0] + losses[1])


class TwinImitation(nn.Module):
    """The maps and the answers of a detector with the same stages, on the same images, replace labels."""

    def __init__(self, teacher: PersonNetwork, device: torch.device) -> None:
        super().__init__()
        fold_norms(teacher)
        teacher.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._stages, self._answers = teacher.backbone.forward, teacher.answers
        self._cells = torch.tensor(cells(SIDE, SIDE), device=device)

    def forward(self, stages: list[Tensor], guessed: Guesses, images: Tensor) -> Tensor:
        with torch.no_grad():
            taught = self._stages(images)
            wanted_xyxy, logits, _ = guesses(self._answers(taught), self._cells)
            scores = logits.sigmoid()
        scoring = functional.binary_cross_entropy_with_logits(guessed[1], scores, reduction="none")
        scoring = scoring - functional.binary_cross_entropy_with_logits(logits, scores, reduction="none")
        placing = scores * (1 - generalised_iou(guessed[0], wanted_xyxy))
        loss = (scoring + BOX_WEIGHT * placing).sum() / scores.sum()
        for maps, goal in zip(stages[2:], taught[2:], strict=True):
            loss = loss + MAP_WEIGHT * functional.mse_loss(maps, goal) / torch.var(goal.float())
        return loss
