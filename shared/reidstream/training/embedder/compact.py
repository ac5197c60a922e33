"""The shipped network: a cut-down ResNet, because plain 3×3 convolutions run best in 8 bits."""

import torch
from torch import Tensor, nn

from reidstream.training.embedder.base import ReidNetwork
from reidstream.training.embedder.layers import InstanceNorm
from reidstream.training.resnet import ResNet, with_small_kernels


class Restyle(nn.Module):
    """Instance normalisation takes a camera's light out of early maps (Pan et al. 2018).

    It would also take the colour out of a shirt that fills the crop, so each channel learns how much to keep.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.norm = InstanceNorm(channels)
        nn.init.ones_(self.norm.bias)
        self.kept = nn.Parameter(torch.full((channels,), 0.5))

    def forward(self, maps: Tensor) -> Tensor:
        mixed: Tensor = self.norm(maps) + maps * self.kept[:, None, None].to(maps.dtype)
        return mixed


class CompactNetwork(ReidNetwork):
    size_hw = (128, 64)
    dimension = 256
    pretrained = "timm/resnet18.tv_in1k"

    def __init__(self) -> None:
        super().__init__()
        self.backbone = ResNet((2, 2, 2, 1), strides=(1, 2, 2, 1))
        self.restyle = nn.ModuleList([Restyle(64), Restyle(64)])
        self.widen = nn.Sequential(
            nn.Conv2d(self.backbone.channels[-1], 768, 1, bias=False), nn.BatchNorm2d(768), nn.ReLU()
        )
        self.neck = nn.Sequential(nn.Linear(768, self.dimension, bias=False), nn.BatchNorm1d(self.dimension))

    def look(self, images: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.backbone.stem(images)
        for number, stage in enumerate(self.backbone.stages()):
            if number < len(self.restyle):
                maps = self.restyle[number](maps)
            maps = stage(maps)
        maps = self.widen(maps)
        return self.neck(maps.mean((2, 3))), maps

    def renamed(self, weights: dict[str, Tensor]) -> dict[str, Tensor]:
        return {f"backbone.{name}": value for name, value in with_small_kernels(weights).items()}
