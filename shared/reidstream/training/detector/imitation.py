"""Imitating DETR's features (after Cao et al. 2022) passes on what it learned from all of COCO."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from reidstream.training.detector.detr import WIDTH, Detr
from reidstream.training.detector.folding import fold_norms
from reidstream.training.detector.network import WIDTHS


class Imitation(nn.Module):
    """Holds the layers that translate the student's maps; the teacher stays out of its state."""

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
        """How far the student's maps of degraded images are from the teacher's of the clean ones."""
        with torch.no_grad():
            taught, tokens, _ = self._encode(clean_images)
            encoded = torch.unflatten(tokens.mT, 2, stages[3].shape[2:])
        losses = [
            functional.mse_loss(translate(maps), functional.batch_norm(goal, None, None, training=True))
            for translate, maps, goal in zip(self.translate, stages[2:], (taught[2], encoded), strict=True)
        ]
        return losses[0] + losses[1]
