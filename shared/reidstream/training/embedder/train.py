"""Train an embedder from labelled crops, or from a teacher."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from reidstream.appearance.crops import resize_crop
from reidstream.errors import ReidstreamError
from reidstream.evaluation.datasets import load_dataset, spread
from reidstream.progress import progress_bar
from reidstream.training.embedder.augment import degrade, invent_people, reframe
from reidstream.training.embedder.losses import LOSSES, distillation_loss
from reidstream.training.embedder.networks import build_network, load_checkpoint
from reidstream.training.embedder.samplers import CROPS_PER_PERSON, SAMPLERS
from reidstream.training.export import Normalise
from reidstream.training.loop import Run, fit
from reidstream.training.slimming import check_teacher, slimmed
from reidstream.video.pictures import read_picture

MOST_FRAMES_PER_TRACKLET = 8  # neighbouring frames add little, and every crop is held in memory


def train_embedder(
    data: Sequence[Path],
    run: Run,
    *,
    architecture: str = "compact",
    pretrained: str | None = None,
    losses: Sequence[str] = (),
    sampler: str = "identity",
    batch: int = 64,
    teacher: Path | None = None,
    size_hw: tuple[int, int] | None = None,
    slim: Sequence[float] = (),
) -> None:
    """`pretrained` defaults to the architecture's choice, and may be `none`. A teacher replaces labels."""
    _check_names("loss", losses, LOSSES)
    _check_names("sampler", [sampler], SAMPLERS)
    if batch < 2 * CROPS_PER_PERSON:
        raise ReidstreamError(f"a batch needs at least {2 * CROPS_PER_PERSON} crops")
    if teacher and losses:
        raise ReidstreamError("a teacher replaces the labels: leave out --loss or --teacher")
    check_teacher(slim, teacher)
    device = run.start()
    network = build_network(architecture)
    network.size_hw = size_hw or network.size_hw
    tutor = load_checkpoint(teacher) if teacher else None
    if tutor and tutor.dimension != network.dimension:
        raise ReidstreamError(f"{teacher} gives {tutor.dimension} values, {architecture} {network.dimension}")
    paths, labels = _training_crops(data)
    if (source := pretrained or network.pretrained) and source != "none" and not slim:
        network.load_pretrained(source)

    crops = _read_crops(paths, network.size_hw).to(device)
    if tutor and slim:
        typical = crops[torch.randperm(len(crops))[:1024]].permute(0, 3, 1, 2).float()
        network = slimmed(tutor.to(device), slim, Normalise().to(device)(typical))
    persons = torch.tensor(labels, device=device)
    draw = SAMPLERS[sampler](persons, batch)
    chosen = () if tutor else losses or network.losses
    heads = nn.ModuleList(LOSSES[name](network.dimension, max(labels) + 1) for name in chosen)
    normalise = Normalise()
    model = nn.ModuleDict({"network": network, "heads": heads, "normalise": normalise})
    model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    tutor_type = torch.bfloat16 if device.type == "cuda" else torch.float32
    if tutor:
        tutor.to(device, tutor_type, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def prepared(images: Tensor) -> Tensor:
        inputs: Tensor = normalise(255 * images)
        return inputs.contiguous(memory_format=torch.channels_last)

    def next_loss() -> Tensor:
        rows = draw()
        with torch.autocast(device.type, enabled=False):
            clean = crops[rows].permute(0, 3, 1, 2) / 255
            clean = reframe(invent_people(clean) if tutor else clean)
            inputs = prepared(degrade(clean))
        vectors = network(inputs).float()
        with torch.autocast(device.type, enabled=False):
            if not tutor:
                return torch.stack([head(vectors, persons[rows]) for head in heads]).sum()
            # The teacher sees the crop before it is spoilt, so the pupil learns to see through the damage.
            with torch.no_grad():
                shown = prepared(functional.interpolate(clean, tutor.size_hw, mode="bilinear")).to(tutor_type)
                taught = tutor(shown).float()
                if slim:  # a teacher so like its pupil knows more from two looks
                    taught += tutor(shown.flip(3))
            return distillation_loss(vectors, taught)

    facts = {"kind": "embedder", "architecture": architecture, "size_hw": network.size_hw}
    shares = {id(value): network.rate_share(name) for name, value in network.named_parameters()}
    fit(model, next_loss, run, facts, replayable=True, kept=network, rate_shares=shares)


def _check_names(kind: str, names: Sequence[str], known: Mapping[str, object]) -> None:
    for name in names:
        if name not in known:
            raise ReidstreamError(f"unknown {kind} {name!r}: choose {', '.join(known)}")


def _training_crops(data: Sequence[Path]) -> tuple[list[Path], list[int]]:
    """Every set's training pictures, with persons numbered from 0 across the sets."""
    paths: list[Path] = []
    persons: list[int] = []
    numbers: dict[tuple[Path, str], int] = {}
    for folder in data:
        tracklets = load_dataset(folder).train
        if not tracklets:
            raise ReidstreamError(f"{folder}: no training pictures")
        for tracklet in tracklets:
            frames = spread(tracklet.paths, MOST_FRAMES_PER_TRACKLET)
            paths += frames
            persons += [numbers.setdefault((folder, tracklet.person), len(numbers))] * len(frames)
    if len(numbers) < 2:
        raise ReidstreamError("training needs pictures of at least two identities")
    return paths, persons


def _read_crops(paths: Sequence[Path], size_hw: tuple[int, int]) -> Tensor:
    crops = np.empty((len(paths), *size_hw, 3), np.uint8)
    with progress_bar("reading", len(paths)) as report:
        for row, path in enumerate(paths):
            crops[row] = resize_crop(read_picture(path), size_hw)
            report(row, "")
    return torch.from_numpy(crops)
