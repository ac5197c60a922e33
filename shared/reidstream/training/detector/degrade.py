"""What a cheap camera in a bad light does to a photograph."""

import math

import torch
from torch import Tensor
from torch.nn import functional


def degrade(images: Tensor) -> Tensor:
    """RGB (B, 3, S, S) from 0 to 255, with S a multiple of 8. Each fault strikes a share of the images."""
    images = images.contiguous() / 255
    for fault, share in FAULTS:
        struck = torch.rand(len(images), device=images.device).argsort()[: round(share * len(images))]
        if len(struck):
            images.index_copy_(0, struck, fault(images.index_select(0, struck)))
    return images.clamp_(0, 1).mul_(255)


def _each(images: Tensor, least: float, most: float, *shape: int) -> Tensor:
    """A random strength for each image."""
    return images.new_empty(len(images), *(shape or (1, 1, 1))).uniform_(least, most)


def _hue(images: Tensor) -> Tensor:
    return images.lerp_(images.roll(1, 1), _each(images, 0, 1))


def _saturation(images: Tensor) -> Tensor:
    infrared = _each(images, 0, 1) < 0.15
    return images.lerp_(images.mean(1, keepdim=True), _each(images, -0.5, 0.6).masked_fill(infrared, 1))


def _gamma(images: Tensor) -> Tensor:
    return images.clamp_(1e-4, 1).log_().mul_(_each(images, -0.45, 0.55).exp()).exp_()


def _shadows(images: Tensor) -> Tensor:
    return images * functional.interpolate(
        _each(images, 0.3, 1.4, 1, 5, 5), images.shape[2:], mode="bilinear"
    )


def _tint(images: Tensor) -> Tensor:
    return images.mul_((_each(images, -0.35, 0.25) + _each(images, -0.2, 0.2, 3, 1, 1)).exp()).clamp_(max=1)


def _darkness(images: Tensor) -> Tensor:
    return images.mul_(_each(images, -1.7, 0).exp())


def _haze(images: Tensor) -> Tensor:
    return images.lerp_(_each(images, 0, 1), _each(images, 0, 0.35))


def _crushed_blacks(images: Tensor) -> Tensor:
    black = _each(images, 0, 0.5) * images.mean((1, 2, 3), keepdim=True)
    return images.sub_(black).div_(1 - black).clamp_(min=0)


def _blur(images: Tensor) -> Tensor:
    for axis in (2, 3):
        images.lerp_((images.roll(1, axis) + images.roll(-1, axis)) / 2, _each(images, -0.2, 0.65))
    return images


def _noise(images: Tensor) -> Tensor:
    return images.add_(torch.randn_like(images[:, :1]) * _each(images, 0, 0.025))


def _compression(images: Tensor) -> Tensor:
    """Round the cosine transform of 8×8 blocks, as JPEG does."""
    index = torch.arange(8, device=images.device)
    basis = functional.normalize(torch.cos((2 * index + 1) * index[:, None] * math.pi / 16), dim=1)
    blocks = torch.kron(torch.eye(images.shape[2] // 8, device=images.device), basis)
    step = _each(images, 0.01, 0.07)
    return blocks.T @ ((blocks @ images @ blocks.T / step).round() * step) @ blocks


FAULTS = (
    (_hue, 0.125),
    (_saturation, 0.625),
    (_gamma, 0.625),
    (_shadows, 0.25),
    (_tint, 0.75),
    (_darkness, 0.25),
    (_haze, 0.125),
    (_crushed_blacks, 0.25),
    (_blur, 0.375),
    (_noise, 0.25),
    (_compression, 0.25),
)
