"""`specialise`: fit the detector to the user's own cameras."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reidstream.errors import ReidstreamError
from reidstream.extras import needs_extra
from reidstream.outputs import writing


def specialise(
    recordings: Annotated[list[str], Argument(help="Videos or folders of frames, with people in them.")],
    out: Annotated[Path, Option(metavar="FILE.onnx")],
    minutes: Annotated[float, Option(min=0.001, help="The longest time to train for.")] = 5,
    frames: Annotated[int, Option(min=8, max=5000, help="How many frames DETR labels in all.")] = 400,
    seed: int = 0,
    device: Annotated[str, Option(help="The torch device to train on, such as cpu or cuda.")] = "cpu",
) -> None:
    """Fit the shipped detector to your own cameras. Exits with 1 if that gains nothing."""
    if out.suffix != ".onnx":
        raise ReidstreamError(f"--out is {out}: the name must end in .onnx")
    with needs_extra("workshop", "specialise"):
        from reidstream.training.detector import specialise as fitting
        from reidstream.training.loop import Run
    from reidstream.video.source import parse_source

    run = Run(out, 5 * frames, minutes, fitting.LEARNING_RATE, seed=seed, device=device)
    with writing(out):
        verdict = fitting.specialise([parse_source(recording) for recording in recordings], run, frames)
    print(f"AP50 against DETR on held-back footage: {verdict.before:.1f} before, {verdict.after:.1f} after.")
    if not verdict.kept:
        print("No gain, so nothing was written: keep the default detector.")
        raise SystemExit(1)
    print(f"Wrote {out}. Use it with --detector {out}")


COMMANDS = [specialise]
