"""OSNet (Zhou et al. 2019) and its IBN and AIN forms (2021). Torchreid's weights load into each."""

import re
from collections import OrderedDict
from itertools import pairwise

import torch
from torch import Tensor, nn

from reidstream.training.embedder.base import ReidNetwork
from reidstream.training.embedder.layers import InstanceNorm, convolution

STREAMS = "abcd"
# Where each of the six blocks normalises instances. AIN's places were found by its authors' search.
_NORMS = {
    "": (None,) * 6,
    "ibn": ("sum", "sum", None, None, None, None),
    "ain": ("branch", "branch", None, "branch", "branch", None),
}


def lite_convolution(width: int) -> nn.Sequential:
    """Pointwise, then depthwise: a 3×3 field at an eighth of the cost."""
    layers: OrderedDict[str, nn.Module] = OrderedDict(
        conv1=nn.Conv2d(width, width, 1, bias=False),
        conv2=nn.Conv2d(width, width, 3, padding=1, groups=width, bias=False),
        bn=nn.BatchNorm2d(width),
        relu=nn.ReLU(),
    )
    return nn.Sequential(layers)


class AggregationGate(nn.Module):
    """Weighs a stream's channels by what the stream sees. One gate serves all four."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.fc1, self.fc2 = nn.Conv2d(width, width // 16, 1), nn.Conv2d(width // 16, width, 1)

    def forward(self, maps: Tensor) -> Tensor:
        return maps * torch.sigmoid(self.fc2(self.fc1(maps.mean((2, 3), keepdim=True)).relu()))


class OmniScaleBlock(nn.Module):
    """Four streams, one to four lite convolutions deep, so that each sees another scale."""

    def __init__(self, inputs: int, outputs: int, norm_at: str | None) -> None:
        super().__init__()
        width = outputs // 4
        self.norm_at = norm_at
        self.conv1 = convolution(inputs, width)
        self.conv2a = lite_convolution(width)
        for depth, letter in enumerate(STREAMS[1:], 2):
            self.add_module(f"conv2{letter}", nn.Sequential(*(lite_convolution(width) for _ in range(depth))))
        self.gate = AggregationGate(width)
        self.conv3 = convolution(
            width, outputs, norm=None if norm_at == "branch" else nn.BatchNorm2d, relu=False
        )
        self.downsample = nn.Identity() if inputs == outputs else convolution(inputs, outputs, relu=False)
        self.IN = InstanceNorm(outputs) if norm_at else nn.Identity()

    def forward(self, maps: Tensor) -> Tensor:
        narrow = self.conv1(maps)
        branch = self.conv3(
            sum(self.gate(self.get_submodule(f"conv2{letter}")(narrow)) for letter in STREAMS)
        )
        if self.norm_at == "branch":
            return torch.relu(self.IN(branch) + self.downsample(maps))
        return torch.relu(self.IN(branch + self.downsample(maps)))


class OSNet(ReidNetwork):
    size_hw = (256, 128)
    dimension = 512

    def __init__(self, width: float = 1.0, variant: str = "") -> None:
        super().__init__()
        widths = [round(width * channels) for channels in (64, 256, 384, 512)]
        self.conv1 = convolution(3, widths[0], 7, 2, norm=InstanceNorm if variant else nn.BatchNorm2d)
        self.maxpool = nn.MaxPool2d(3, 2, 1)
        norms = iter(_NORMS[variant])
        self.conv2, self.conv3, self.conv4 = (
            nn.Sequential(
                OmniScaleBlock(inputs, outputs, next(norms)), OmniScaleBlock(outputs, outputs, next(norms))
            )
            for inputs, outputs in pairwise(widths)
        )
        for stage, channels in ((self.conv2, widths[1]), (self.conv3, widths[2])):
            stage.append(nn.Sequential(convolution(channels, channels), nn.AvgPool2d(2)))
        self.conv5 = convolution(widths[3], widths[3])
        self.fc = nn.Sequential(
            nn.Linear(widths[3], self.dimension), nn.BatchNorm1d(self.dimension), nn.ReLU()
        )

    def look(self, images: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.conv5(self.conv4(self.conv3(self.conv2(self.maxpool(self.conv1(images))))))
        return self.fc(maps.mean((2, 3))), maps

    def renamed(self, weights: dict[str, Tensor]) -> dict[str, Tensor]:
        """Torchreid's AIN models name their streams and transitions in another way than the rest."""

        def rename(name: str) -> str:
            name = re.sub(r"^pool(\d)", r"conv\1.2", name)
            name = re.sub(r"conv2\.(\d)\.layers", lambda found: f"conv2{STREAMS[int(found[1])]}", name)
            return name.replace("conv2a.0.", "conv2a.")

        return {rename(name): value for name, value in weights.items()}
