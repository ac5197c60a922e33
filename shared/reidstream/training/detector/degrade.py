"""What a cheap camera in a bad light does to a photograph."""

import math

import torch
from torch import Tensor
from torch.nn import functional


def degrade(images: Tensor) -> Tensor:
    """RGB (B, 3, S, S) from 0 to 255, with S a multiple of 8. Each fault strikes only some of the images."""
    count, device = len(images), images.device

    def sometimes(chance: float, least: float, most: float, *shape: int) -> Tensor:
        struck = torch.rand(count, 1, 1, 1, device=device) < chance
        return struck * torch.empty(count, *(shape or (1, 1, 1)), device=device).uniform_(least, most)

    images = images / 255
    images = images.lerp(images.roll(1, 1), sometimes(0.15, 0, 1))  # hue
    grey = images.mean(1, keepdim=True)
    images = images.lerp(grey, (sometimes(0.8, -0.4, 0.6) + sometimes(0.1, 2, 2)).clamp(max=1))
    images = images.clamp(1e-4, 1) ** sometimes(0.7, -0.45, 0.55).exp()
    shade = functional.interpolate(sometimes(0.35, -1.1, 0.5, 1, 5, 5), images.shape[2:], mode="bilinear")
    exposure = sometimes(0.8, -0.35, 0.3) + sometimes(0.2, -1.7, 0) + sometimes(0.5, -0.2, 0.2, 3, 1, 1)
    images = (images * exposure.exp() * shade.exp()).clamp(max=1)
    images = images.lerp(torch.rand(count, 1, 1, 1, device=device), sometimes(0.25, 0, 0.35))  # haze
    black = sometimes(0.25, 0, 0.5) * images.mean((1, 2, 3), keepdim=True)
    images = ((images - black) / (1 - black)).clamp(min=0)  # crushed shadows
    for axis in (2, 3):  # defocus, and smear along one axis
        neighbours = (images.roll(1, axis) + images.roll(-1, axis)) / 2
        images = images.lerp(neighbours, sometimes(0.35, -0.25, 0.65))
    images = images + torch.randn_like(grey) * sometimes(0.3, 0, 0.025)
    return 255 * _compressed(images, sometimes(0.3, 0, 0.07) + 1e-4).clamp(0, 1)


def _compressed(images: Tensor, step: Tensor) -> Tensor:
    """Round the cosine transform of 8×8 blocks, as JPEG does."""
    index = torch.arange(8, device=images.device)
    basis = torch.cos((2 * index + 1) * index[:, None] * math.pi / 16)
    basis = functional.normalize(basis, dim=1)
    blocks = torch.kron(torch.eye(images.shape[2] // 8, device=images.device), basis)
    coefficients = blocks @ images.contiguous() @ blocks.T
    return blocks.T @ ((coefficients / step).round() * step) @ blocks
