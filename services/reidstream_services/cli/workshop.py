"""The model workshop: `train` and `export`, which need torch."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reidstream.errors import ReidstreamError
from reidstream.extras import needs_extra
from reidstream.outputs import writing


def train(
    data: Annotated[list[Path], Argument(help="Folders of training data.")],
    out: Annotated[Path, Option(help="The checkpoint to write.")],
    arch: Annotated[
        str, Option(help="compact, dinov2, osnet[-ibn|-ain]-x0.25 to -x1.0, mlfn, mudeep or detector.")
    ] = "compact",
    pretrained: Annotated[
        str | None, Option(help="Weights to start from: a file, a hub name or none.")
    ] = None,
    teacher: Annotated[
        Path | None, Option(help="What train or export wrote, to imitate; or detr-r50 for a detector.")
    ] = None,
    slim: Annotated[
        tuple[float, float, float, float] | None,
        Option(help="Start from the teacher, with these shares of its four stages' inner channels."),
    ] = None,
    loss: Annotated[
        list[str] | None,
        Option(help="softmax, triplet, neighbours, contrastive or verification; repeatable."),
    ] = None,
    sampler: Annotated[str, Option(help="identity or random.")] = "identity",
    size: Annotated[str | None, Option(metavar="WxH", help="The crops' size, if not the usual.")] = None,
    batch: Annotated[int, Option(min=1)] = 64,
    steps: Annotated[int, Option(min=1)] = 10_000,
    minutes: Annotated[
        float | None, Option(min=0.001, help="End the schedule by then at the latest.")
    ] = None,
    learning_rate: Annotated[float, Option(min=0)] = 1e-3,
    seed: int = 0,
    device: Annotated[str, Option(help="A torch device, such as cpu, cuda or cuda:1.")] = "cpu",
    resume: Annotated[bool, Option("--resume", help="Go on with an interrupted run.")] = False,
) -> None:
    """Train an embedder, or with --arch detector the person detector."""
    with needs_extra("workshop", "train"):
        from reidstream.training.detector.train import train_detector
        from reidstream.training.embedder.train import train_embedder
        from reidstream.training.loop import Run

    run = Run(out, steps, minutes, learning_rate, seed=seed, device=device, resume=resume)
    with writing(out):
        if arch == "detector":
            train_detector(data, run, pretrained, teacher, batch, slim or ())
        else:
            train_embedder(
                data,
                run,
                architecture=arch,
                pretrained=pretrained,
                losses=loss or (),
                sampler=sampler,
                batch=batch,
                teacher=teacher,
                size_hw=_size_hw(size) if size else None,
                slim=slim or (),
            )
    print(f"Wrote {out}. `reidstream export` makes it ready for use.")


def export(
    checkpoint: Annotated[Path, Argument(help="What train wrote, or an ONNX embedder to calibrate.")],
    out: Annotated[Path, Option(metavar="FILE.onnx")],
    int8: Annotated[
        list[Path] | None, Option(metavar="DATA", help="Quantise to 8 bits, with ranges from these pictures.")
    ] = None,
    calibrate: Annotated[
        list[Path] | None, Option(metavar="DATA", help="Calibrate linking on people it was not trained on.")
    ] = None,
) -> None:
    """Write a model as an ONNX file for --embedder or --detector."""
    with needs_extra("workshop", "export"):
        from reidstream.training.detector.export import export_detector
        from reidstream.training.embedder.export import export_embedder, store_calibration
        from reidstream.training.embedder.networks import load_checkpoint
        from reidstream.training.weights import read_weights

    if out.suffix != ".onnx":
        raise ReidstreamError(f"--out is {out}: the name must end in .onnx")
    with writing(out):
        if checkpoint.suffix == ".onnx":
            if int8 or not calibrate:
                raise ReidstreamError(f"{checkpoint} is exported already: only --calibrate can be added")
            store_calibration(checkpoint, out, calibrate)
        elif read_weights(checkpoint).get("kind") == "detector":
            if calibrate:
                raise ReidstreamError(f"{checkpoint} is a detector: --calibrate is for embedders")
            export_detector(checkpoint, out, int8 or (), bool(int8))
        else:
            export_embedder(load_checkpoint(checkpoint), out, int8 or (), calibrate or ())
    print(f"Wrote {out}, {out.stat().st_size / 1e6:.1f} MB.")


def _size_hw(text: str) -> tuple[int, int]:
    sides = re.fullmatch(r"(\d+)[xX×](\d+)", text)
    if not sides or not all(32 <= int(side) <= 512 for side in sides.groups()):
        raise ReidstreamError(f"--size is {text!r}: give a width and a height from 32 to 512, as in 64x128")
    return int(sides[2]), int(sides[1])


COMMANDS = [train, export]
