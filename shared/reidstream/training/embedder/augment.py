"""What real cameras and detectors do to a crop, on whole batches of (N, 3, H, W) in [0, 1].

Shapes are fixed and nothing is copied from the host, so that a step can be one CUDA graph.
"""

import torch
from torch import Tensor
from torch.nn import functional


def reframe(images: Tensor) -> Tensor:
    """Mirror, loose and tilted boxes, upper bodies, and something in the way."""
    across, down = _coordinates(images)
    shown = torch.where(_chance(images, 0.15), _uniform(images, 0.4, 0.85), 1)
    mirror = torch.where(_chance(images, 0.5), -1, 1)
    tilt = _uniform(images, -0.06, 0.06)
    x = mirror * across * _uniform(images, 0.8, 1.15) + 2 * tilt * down + _uniform(images, -0.12, 0.12)
    y = (
        shown * (down * _uniform(images, 0.9, 1.08) + 1)
        - 1
        - tilt / 2 * across
        + _uniform(images, -0.06, 0.06)
    )
    grid = torch.stack([x[:, 0], y[:, 0]], dim=-1)
    images = functional.grid_sample(images, grid, padding_mode="border", align_corners=False)

    covered = (across - _uniform(images, -1, 1)).abs() < _uniform(images, 0.25, 0.8)
    covered = covered & ((down - _uniform(images, -0.8, 1)).abs() < _uniform(images, 0.1, 0.4))
    clutter = images.roll((len(images) // 2, images.shape[3] // 2), (0, 3)).flip(2)
    return torch.where(covered & _chance(images, 0.3), clutter, images)


def degrade(images: Tensor) -> Tensor:
    """Another camera: blur or few pixels, exposure, tint, darkness, infrared grey and noise."""
    for factor, share in ((2, 0.2), (4, 0.07)):
        coarse = functional.interpolate(
            functional.avg_pool2d(images, factor), images.shape[2:], mode="bilinear"
        )
        images = images.lerp(coarse, _chance(images, share) * _uniform(images, 0.6, 1))

    strength = torch.where(_chance(images, 0.2), 2.2, 1.0) * _chance(images, 0.8)
    saturation = (strength * _uniform(images, -0.25, 0.2)).exp() * ~_chance(images, 0.03)
    images = images.mean(1, keepdim=True).lerp(images, saturation).clamp(1e-4, 1)
    images = images ** (strength * _uniform(images, -0.2, 0.2)).exp()
    gain = (strength * (_uniform(images, -0.25, 0.25) + _uniform(images, -0.07, 0.07, channels=3))).exp()
    gain = gain * torch.where(_chance(images, 0.07), _uniform(images, 0.25, 0.6), 1)
    haze = strength * _uniform(images, -0.03, 0.05)
    noise = torch.randn_like(images) * (_chance(images, 0.2) * _uniform(images, 0, 0.025))
    return (images * gain + haze + noise).clamp(0, 1)


def invent_people(images: Tensor) -> Tensor:
    """New people for a teacher to describe: one's top on another's legs, blends, and other colours."""
    _, down = _coordinates(images)
    images = torch.where(_chance(images, 0.06), images.flip(1), images)
    images = torch.where(_chance(images, 0.06), images.roll(1, 1), images)
    legs = ((down - _uniform(images, -0.15, 0.3)) * 12).sigmoid() * _chance(images, 0.3)
    images = images.lerp(images.roll(len(images) // 3, 0), legs)
    return images.lerp(images.roll(len(images) // 5, 0), _chance(images, 0.15) * _uniform(images, 0, 0.5))


def _uniform(images: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    return images.new_empty(len(images), channels, 1, 1).uniform_(low, high)


def _chance(images: Tensor, probability: float) -> Tensor:
    return _uniform(images, 0, 1) < probability


def _coordinates(images: Tensor) -> tuple[Tensor, Tensor]:
    """Pixel centres from −1 to 1: (W,) across and (H, 1) down."""
    down, across = (
        (2 * torch.arange(side, device=images.device) + 1) / side - 1 for side in images.shape[2:]
    )
    return across, down[:, None]
