"""Train the person detector."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from reidstream.detection.grid import cells
from reidstream.errors import ReidstreamError
from reidstream.evaluation.boxed_pictures import read_boxed_pictures
from reidstream.training.detector.atlas import Atlas
from reidstream.training.detector.degrade import degrade
from reidstream.training.detector.detr import Detr
from reidstream.training.detector.imitation import DetrImitation, TwinImitation
from reidstream.training.detector.loss import detection_loss
from reidstream.training.detector.mosaic import SIDE, draw_mosaics
from reidstream.training.detector.narrowing import mend, take_strongest
from reidstream.training.detector.network import PersonNetwork, guesses, load_person_network
from reidstream.training.export import Normalise
from reidstream.training.loop import Run, fit
from reidstream.training.slimming import check_teacher, slimmed
from reidstream.training.weights import read_weights


def train_detector(
    data: Sequence[Path],
    run: Run,
    pretrained: str | None,
    teacher: Path | None = None,
    batch: int = 64,
    slim: Sequence[float] = (),
) -> None:
    """`pretrained` is a timm ResNet-18, a checkpoint or `none`; `teacher` is `detr-r50` or one of our own.

    With `slim`, a share for each stage, it starts from a narrower copy of the teacher.
    """
    device = run.start()
    twin = load_person_network(teacher) if teacher and teacher.suffix in (".onnx", ".pt") else None
    check_teacher(slim, twin)
    network = PersonNetwork()
    weights = {} if slim or pretrained == "none" else read_weights(pretrained or "timm/resnet18.a1_in1k")
    try:
        if weights.get("kind") == "detector":
            network = load_person_network(Path(str(pretrained)))
        elif weights:
            take_strongest(network.backbone, weights)
    except (KeyError, RuntimeError):
        raise ReidstreamError(f"{pretrained}: neither a timm ResNet-18 nor a detector's checkpoint") from None
    imitation: nn.Module | None = None
    if twin:
        imitation = TwinImitation(twin, device)
    elif teacher:
        imitation = DetrImitation(Detr(None if str(teacher) == "detr-r50" else teacher), device)
    scenes, cut_outs = _atlases(data, device)
    if twin and slim:
        typical = degrade(draw_mosaics(scenes, cut_outs, batch)[0])
        network = slimmed(twin, slim, Normalise().to(device)(typical))
    if weights and "kind" not in weights and not run.resume:
        mend(network.backbone, weights, scenes, run)
    fit_detector(network, scenes, cut_outs, run, batch, imitation)


def _atlases(data: Sequence[Path], device: torch.device) -> tuple[Atlas, Atlas | None]:
    """The whole pictures, and the cut-outs if there are any."""
    pictures = read_boxed_pictures(data)
    whole = [picture for picture in pictures if picture.mask is None]
    masked = [picture for picture in pictures if picture.mask is not None]
    if not whole:
        raise ReidstreamError("every picture has a mask: add some whole pictures to paste them on")
    return Atlas(whole, device), Atlas(masked, device) if masked else None


def fit_detector(
    network: PersonNetwork,
    scenes: Atlas,
    cut_outs: Atlas | None,
    run: Run,
    batch: int,
    imitation: nn.Module | None = None,
) -> None:
    device = torch.device(run.device)
    if device.type == "cpu":  # time is the limit, and the first layers have the least to learn for their cost
        backbone = network.backbone
        nn.ModuleList([backbone.conv1, backbone.bn1, backbone.stages()[0]]).requires_grad_(False)
    normalise, grid = Normalise(), torch.tensor(cells(SIDE, SIDE), device=device)
    model = nn.ModuleList([normalise, network, imitation or nn.Identity()])
    model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def next_loss() -> Tensor:
        with torch.autocast(device.type, enabled=False):
            clean, truth = draw_mosaics(scenes, cut_outs, batch)
            images = degrade(clean).contiguous(memory_format=torch.channels_last)
        stages = network.backbone(images := normalise(images))
        guessed = guesses(network.answers(stages), grid)
        if isinstance(imitation, TwinImitation):
            return imitation.forward(stages, guessed, images)
        loss = detection_loss(*guessed, truth)
        return loss + imitation(stages, normalise(clean)) if imitation else loss

    fit(model, next_loss, run, {"kind": "detector"}, replayable=True, kept=network)
