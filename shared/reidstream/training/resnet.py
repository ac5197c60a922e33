"""ResNets (He et al. 2016) whose parameters are named as timm's, so that its weights load."""

from collections.abc import Mapping, Sequence

from torch import Tensor, nn

STAGE_WIDTHS = (64, 128, 256, 512)
USUAL_KERNEL_SIZE = 0.04


class BasicBlock(nn.Module):
    expansion = 1

    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, width, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(width)
        self.conv2 = nn.Conv2d(width, width, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(width)
        self.downsample = _shortcut(inputs, width, stride)

    def resize(self, inner: int) -> None:
        """Start afresh with so many channels between the two convolutions."""
        self.conv1 = nn.Conv2d(self.conv1.in_channels, inner, 3, self.conv1.stride[0], 1, bias=False)
        self.bn1 = nn.BatchNorm2d(inner)
        self.conv2 = nn.Conv2d(inner, self.conv2.out_channels, 3, 1, 1, bias=False)

    def forward(self, maps: Tensor) -> Tensor:
        residual = self.bn2(self.conv2(self.bn1(self.conv1(maps)).relu()))
        summed: Tensor = residual + self.downsample(maps)
        return summed.relu()


class Bottleneck(nn.Module):
    expansion = 4

    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, width, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(width)
        self.conv2 = nn.Conv2d(width, width, 3, stride, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(width)
        self.conv3 = nn.Conv2d(width, 4 * width, 1, bias=False)
        self.bn3 = nn.BatchNorm2d(4 * width)
        self.downsample = _shortcut(inputs, 4 * width, stride)

    def forward(self, maps: Tensor) -> Tensor:
        narrow = self.bn2(self.conv2(self.bn1(self.conv1(maps)).relu())).relu()
        summed: Tensor = self.bn3(self.conv3(narrow)) + self.downsample(maps)
        return summed.relu()


def _shortcut(inputs: int, outputs: int, stride: int) -> nn.Module:
    if stride == 1 and inputs == outputs:
        return nn.Identity()
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs))


class ResNet(nn.Module):
    """ResNet-18 by default. Fewer `blocks` leave out the last stages; `channels` are the stages' outputs."""

    def __init__(
        self,
        blocks: Sequence[int] = (2, 2, 2, 2),
        *,
        widths: Sequence[int] = STAGE_WIDTHS,
        strides: Sequence[int] = (1, 2, 2, 2),
        block: type[BasicBlock | Bottleneck] = BasicBlock,
    ) -> None:
        super().__init__()
        inputs = widths[0]
        self.conv1 = nn.Conv2d(3, inputs, 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(inputs)
        self.maxpool = nn.MaxPool2d(3, 2, 1)
        self.channels: list[int] = []
        for number, (count, width, stride) in enumerate(zip(blocks, widths, strides, strict=False), 1):
            outputs = width * block.expansion
            rest = (block(outputs, width, 1) for _ in range(count - 1))
            self.add_module(f"layer{number}", nn.Sequential(block(inputs, width, stride), *rest))
            self.channels.append(outputs)
            inputs = outputs

    def stages(self) -> list[nn.Module]:
        return [self.get_submodule(f"layer{number + 1}") for number in range(len(self.channels))]

    def stem(self, images: Tensor) -> Tensor:
        maps: Tensor = self.maxpool(self.bn1(self.conv1(images)).relu())
        return maps

    def forward(self, images: Tensor) -> list[Tensor]:
        """Normalised (N, 3, H, W) to each stage's maps, the first at a quarter of the size."""
        maps = [self.stem(images)]
        for stage in self.stages():
            maps.append(stage(maps[-1]))
        return maps[1:]


def resize_blocks(network: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Make the blocks as wide inside as they are in `weights`, which may be a slimmed network's."""
    for name, block in list(network.named_modules()):
        kernels = weights.get(f"{name}.conv1.weight")
        if isinstance(block, BasicBlock) and kernels is not None and len(kernels) != block.conv1.out_channels:
            block.resize(len(kernels))


def with_small_kernels(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """The same function from kernels of the usual size; the batch norm after each makes up for it.

    timm's `a1` kernels are about six times that size, and so learn that much more slowly under Adam.
    """
    scaled = dict(weights)
    for name, kernel in weights.items():
        norm = name.removesuffix("weight").replace("conv", "bn").replace("downsample.0", "downsample.1")
        if kernel.ndim == 4 and f"{norm}running_var" in weights:
            factor = USUAL_KERNEL_SIZE / kernel.float().std()
            scaled[name] = kernel * factor
            scaled[f"{norm}running_mean"] = weights[f"{norm}running_mean"] * factor
            scaled[f"{norm}running_var"] = weights[f"{norm}running_var"] * factor**2
    return scaled
