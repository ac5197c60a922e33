"""Start the detector's backbone from a ResNet-18, whose first stage is four times as dear as ours."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from reidstream.training.detector.atlas import Atlas
from reidstream.training.detector.degrade import degrade
from reidstream.training.detector.mosaic import draw_mosaics
from reidstream.training.export import Normalise
from reidstream.training.folding import fold_norms
from reidstream.training.loop import Run, fit
from reidstream.training.resnet import ResNet

MOST_STEPS = 1500
RATE = 0.015  # high, as these weights are ten times the usual size


def take_strongest(backbone: ResNet, resnet18: Mapping[str, Tensor]) -> None:
    """Copy the first three stages. Where ours is narrower, the strongest channels are kept."""

    def strongest(norm: str) -> Tensor:
        return resnet18[f"{norm}.weight"].abs().topk(backbone.channels[0]).indices

    trunk, inner = strongest("bn1"), strongest("layer1.0.bn1")
    for name, own in backbone.state_dict().items():
        if own.ndim and not name.startswith("layer4"):
            value, first_half = resnet18[name], name.startswith(("layer1.0.conv1", "layer1.0.bn1"))
            if len(value) > len(own):
                value = value[inner if first_half else trunk]
            if value.shape != own.shape:
                value = value[:, inner if name.startswith("layer1.0.conv2") else trunk]
            own.copy_(value)


def mend(backbone: ResNet, resnet18: Mapping[str, Tensor], scenes: Atlas, run: Run) -> None:
    """Teach the narrowed layers to give what the later, untouched ones expect."""
    original = ResNet((2, 1))
    original.load_state_dict(resnet18, strict=False)
    fold_norms(original)
    first, second = backbone.stages()[:2]
    narrowed = nn.Sequential(backbone.conv1, backbone.bn1, nn.ReLU(), backbone.maxpool, first)
    narrowed.append(second.get_submodule("0"))
    normalise = Normalise()
    nn.ModuleList([original, narrowed, normalise]).to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def next_loss() -> Tensor:
        with torch.autocast(torch.device(run.device).type, enabled=False):
            images = degrade(draw_mosaics(scenes, None, 8)[0][..., :96, :96])
        images = normalise(images).contiguous(memory_format=torch.channels_last)
        with torch.no_grad():
            goal = original(images)[-1]
        return functional.mse_loss(narrowed(images), goal) / torch.var(goal.float())

    with tempfile.TemporaryDirectory() as folder:
        steps = min(run.steps, MOST_STEPS)
        fit(narrowed, next_loss, Run(Path(folder, "narrowed.pt"), steps, None, RATE, device=run.device), {})
