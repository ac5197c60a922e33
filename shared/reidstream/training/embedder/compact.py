"""The shipped network: a cut-down ResNet, because plain 3×3 convolutions run best in 8 bits."""

from collections.abc import Sequence

from torch import Tensor, nn

from reidstream.training.embedder.base import ReidNetwork
from reidstream.training.embedder.layers import InstanceNorm
from reidstream.training.resnet import BasicBlock, ResNet


class CompactNetwork(ReidNetwork):
    size_hw = (128, 64)
    dimension = 256
    pretrained = "timm/resnet18.a1_in1k"

    def __init__(self, blocks: Sequence[int] = (2, 2, 2, 1), restyled: int = 2) -> None:
        super().__init__()
        self.backbone = ResNet(blocks, strides=(1, 2, 2, 1))
        for block in self.backbone.modules():
            if isinstance(block, BasicBlock):
                nn.init.zeros_(block.bn2.weight)
        # Instance normalisation takes the camera's light out of the early maps (Pan et al. 2018).
        self.restyle = nn.ModuleList(InstanceNorm(width) for width in (64, 64, 128)[:restyled])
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
        return {f"backbone.{name}": value for name, value in weights.items()}
