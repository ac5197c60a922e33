"""Layers that several networks share."""

from collections import OrderedDict

import torch
from torch import Tensor, nn


class InstanceNorm(nn.InstanceNorm2d):
    def __init__(self, channels: int) -> None:
        super().__init__(channels, affine=True)

    def forward(self, input: Tensor) -> Tensor:
        if not self.training:
            return super().forward(input)
        # The same sum. Torch's own kernel would move the maps out of channels-last order and back.
        variance, mean = torch.var_mean(input.float(), (2, 3), correction=0, keepdim=True)
        scale = self.weight[:, None, None] * (variance + self.eps).rsqrt()
        return torch.addcmul(self.bias[:, None, None] - mean * scale, input, scale).to(input.dtype)


def convolution(
    inputs: int,
    outputs: int,
    kernel: int | tuple[int, int] = 1,
    stride: int = 1,
    *,
    norm: type[nn.BatchNorm2d | InstanceNorm] | None = nn.BatchNorm2d,
    relu: bool = True,
) -> nn.Sequential:
    """A convolution that keeps the size at stride one, then its normalisation and its ReLU."""
    height, width = (kernel, kernel) if isinstance(kernel, int) else kernel
    layers: OrderedDict[str, nn.Module] = OrderedDict()
    layers["conv"] = nn.Conv2d(inputs, outputs, kernel, stride, (height // 2, width // 2), bias=False)
    if norm:
        layers["bn"] = norm(outputs)
    if relu:
        layers["relu"] = nn.ReLU()
    return nn.Sequential(layers)
