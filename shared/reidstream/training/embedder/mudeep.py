"""MuDeep (Qian et al. 2017). Its classification and verification heads are the losses that it names."""

import torch
from torch import Tensor, nn

from reidstream.training.embedder.base import ReidNetwork
from reidstream.training.embedder.layers import convolution

ROW, COLUMN = (1, 3), (3, 1)


class Streams(nn.ModuleList):
    """Chains that look at one input, each at another scale, with their outputs side by side."""

    def __init__(self, *chains: list[nn.Module]) -> None:
        super().__init__(nn.Sequential(*chain) for chain in chains)

    def forward(self, maps: Tensor) -> Tensor:
        return torch.cat([chain(maps) for chain in self], 1)


class SaliencyFusion(nn.Module):
    """Sums the streams, with a learned weight for each channel of each."""

    def __init__(self, streams: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.saliency = nn.Parameter(torch.rand(streams * width))

    def forward(self, maps: Tensor) -> Tensor:
        first, *rest = torch.split(maps * self.saliency[:, None, None].to(maps.dtype), self.width, 1)
        fused: Tensor = sum(rest, first)
        return fused


class MuDeep(ReidNetwork):
    size_hw = (160, 60)
    dimension = 4096
    losses = ("softmax", "verification")

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(convolution(3, 48, 3), convolution(48, 96, 3), nn.MaxPool2d(3, 2, 1))
        self.multi_scale_a = Streams(
            [nn.AvgPool2d(3, 1, 1), convolution(96, 24)],
            [convolution(96, 24)],
            [convolution(96, 16), convolution(16, 24, 3)],
            [convolution(96, 16), convolution(16, 24, 3), convolution(24, 24, 3)],
        )
        self.reduction = Streams(
            [nn.MaxPool2d(3, 2, 1)],
            [convolution(96, 96, 3, 2)],
            [convolution(96, 48), convolution(48, 56, 3), convolution(56, 64, 3, 2)],
        )
        self.multi_scale_b = Streams(
            [nn.AvgPool2d(3, 1, 1), convolution(256, 256)],
            [convolution(256, 256)],
            [convolution(256, 64), convolution(64, 128, ROW), convolution(128, 256, COLUMN)],
            [
                convolution(256, 64),
                *(convolution(64, 64, ROW), convolution(64, 128, COLUMN)),
                *(convolution(128, 128, ROW), convolution(128, 256, COLUMN)),
            ],
        )
        self.fusion = SaliencyFusion(4, 256)
        # The paper connects all 40×15 places, which takes 630 million weights. Four bands take four million.
        self.fc = nn.Sequential(
            nn.Flatten(),
            nn.Linear(4 * 256, self.dimension),
            nn.BatchNorm1d(self.dimension),
            nn.ReLU(),
            nn.Dropout(0.3),
        )

    def look(self, images: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.fusion(self.multi_scale_b(self.reduction(self.multi_scale_a(self.stem(images)))))
        bands = torch.stack([band.mean((2, 3)) for band in maps.tensor_split(4, 2)], 2)
        return self.fc(bands), maps
