"""The Multi-Level Factorisation Net (Chang et al. 2018). Torchreid's weights load into it."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from reidstream.training.embedder.base import ReidNetwork
from reidstream.training.embedder.layers import convolution

FACTORS = 32
# Blocks, output channels, and the two hidden widths of each block's selection module.
_STAGES = ((3, 256, 128, 64), (4, 512, 256, 128), (6, 1024, 512, 128), (3, 2048, 512, 128))


class FactorBlock(nn.Module):
    """Factor modules, as the groups of one convolution, and the module that selects among them."""

    def __init__(self, inputs: int, outputs: int, stride: int, hidden: list[int]) -> None:
        super().__init__()
        width = outputs // 2
        self.fm_conv1, self.fm_bn1 = nn.Conv2d(inputs, width, 1, bias=False), nn.BatchNorm2d(width)
        self.fm_conv2 = nn.Conv2d(width, width, 3, stride, 1, groups=FACTORS, bias=False)
        self.fm_bn2 = nn.BatchNorm2d(width)
        self.fm_conv3, self.fm_bn3 = nn.Conv2d(width, outputs, 1, bias=False), nn.BatchNorm2d(outputs)
        self.fsm = nn.Sequential(nn.AdaptiveAvgPool2d(1))
        for before, after in pairwise([inputs, *hidden, FACTORS]):
            self.fsm.extend([nn.Conv2d(before, after, 1), nn.BatchNorm2d(after), nn.ReLU()])
        self.fsm[-1] = nn.Sigmoid()
        self.downsample: nn.Module = nn.Identity()
        if inputs != outputs:
            self.downsample = nn.Sequential(*convolution(inputs, outputs, 1, stride, relu=False))

    def forward(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        selection = self.fsm(maps)
        factors = self.fm_bn2(self.fm_conv2(self.fm_bn1(self.fm_conv1(maps)).relu())).relu()
        per_channel = selection.expand(-1, -1, self.fm_conv2.out_channels // FACTORS, -1).flatten(1)
        branch = self.fm_bn3(self.fm_conv3(factors * per_channel[:, :, None, None])).relu()
        return torch.relu(branch + self.downsample(maps)), selection


class MLFN(ReidNetwork):
    size_hw = (256, 128)
    dimension = 1024

    def __init__(self) -> None:
        super().__init__()
        inputs = 64
        self.conv1, self.bn1 = nn.Conv2d(3, inputs, 7, 2, 3), nn.BatchNorm2d(inputs)
        self.maxpool = nn.MaxPool2d(3, 2, 1)
        self.feature = nn.ModuleList()
        for stage, (blocks, outputs, *hidden) in enumerate(_STAGES):
            for block in range(blocks):
                self.feature.append(FactorBlock(inputs, outputs, 2 if stage and not block else 1, hidden))
                inputs = outputs
        self.fc_x = nn.Sequential(*convolution(inputs, self.dimension))
        self.fc_s = nn.Sequential(*convolution(FACTORS * len(self.feature), self.dimension))

    def look(self, images: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.maxpool(self.bn1(self.conv1(images)).relu())
        signature = []  # every level's selection, from colours and textures up to kinds of clothing
        for block in self.feature:
            maps, selection = block(maps)
            signature.append(selection)
        fused = self.fc_x(maps.mean((2, 3), keepdim=True)) + self.fc_s(torch.cat(signature, 1))
        return fused.flatten(1) / 2, maps
