"""A cheaper copy of a trained network, for it to teach: its blocks keep only some of their inner channels."""

from collections.abc import Sequence
from copy import deepcopy
from typing import TypeVar

import torch
from torch import Tensor, nn

from reidstream.errors import ReidstreamError
from reidstream.training.folding import fold_norms, unfold_norms
from reidstream.training.resnet import BasicBlock, ResNet

LANES = 16  # channels that a processor takes at once

Network = TypeVar("Network", bound=nn.Module)


def check_teacher(shares: Sequence[float], teacher: object) -> None:
    if shares and not teacher:
        raise ReidstreamError("--slim needs a --teacher that `reidstream train` or `export` wrote")


@torch.no_grad()
def slimmed(network: Network, shares: Sequence[float], images: Tensor) -> Network:
    """`shares` has a number for each stage. `images` are typical inputs."""
    backbone = getattr(copy := deepcopy(network), "backbone", None)
    if not isinstance(backbone, ResNet):
        raise ReidstreamError("only the detector and the compact embedder can be slimmed")
    if len(shares) != len(backbone.stages()) or not all(0 < share <= 1 for share in shares):
        raise ReidstreamError(f"--slim needs {len(backbone.stages())} shares, each above 0 and at most 1")
    fold_norms(copy)
    for stage, share in zip(backbone.stages(), shares, strict=True):
        for block in stage.children():
            assert isinstance(block, BasicBlock)
            _narrow(block, _inner_maps(copy, block, images), share)
    unfold_norms(copy, images)
    return copy


def _inner_maps(network: nn.Module, block: BasicBlock, images: Tensor) -> Tensor:
    """(places, channels)."""
    seen: list[Tensor] = []
    with block.conv2.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])):
        network(images)
    return seen[0].movedim(1, -1).flatten(0, 2)


def _narrow(block: BasicBlock, maps: Tensor, share: float) -> None:
    """Keep the channels that best predict the others, whose work they take over (He et al. 2017)."""
    first, second = block.conv1, block.conv2
    products = maps.double().T @ maps.double() / len(maps)
    products.diagonal().add_(1e-6 * products.diagonal().mean())
    worth = second.weight.square().sum((0, 2, 3))
    unexplained = products.clone()
    kept: list[int] = []
    for _ in range(min(LANES * max(round(share * len(worth) / LANES), 1), len(worth))):
        gains = (unexplained.square() * worth).sum(1) / unexplained.diagonal().clamp(min=1e-30)
        gains[kept] = -1
        kept.append(best := int(gains.argmax()))
        unexplained -= unexplained[best].outer(unexplained[best]) / unexplained[best, best]
    mixture = torch.linalg.solve(products[kept][:, kept], products[kept]).float()
    assert first.bias is not None
    first.weight, first.bias = nn.Parameter(first.weight[kept]), nn.Parameter(first.bias[kept])
    second.weight = nn.Parameter(torch.einsum("oihw,ki->okhw", second.weight, mixture).contiguous())
    first.out_channels = second.in_channels = len(kept)
