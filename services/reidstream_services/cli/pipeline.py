"""`run` and `demo`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from reidstream_services.cli.options import EVERYTHING, Flags, with_flags

INTERRUPTED = 130

Sources = Annotated[
    list[str] | None,
    typer.Argument(metavar="[NAME=]SOURCE...", help="Video files, folders of pictures, URLs or webcam:N."),
]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Write events.jsonl and each <camera>.txt here.")
]
State = Annotated[Path | None, typer.Option(metavar="DIR", help="The folder that keeps a private gallery.")]
Serve = Annotated[bool, typer.Option("--serve", help="Stay up when the files have ended.")]
Render = Annotated[bool, typer.Option("--render", help="Also write an annotated mosaic.mp4 into --out.")]


@with_flags(*EVERYTHING)
def run(
    flags: Flags,
    sources: Sources = None,
    out: Out = None,
    state: State = None,
    serve: Serve = False,
    render: Render = False,
) -> None:
    """Run the whole pipeline on these cameras."""
    from reidstream_services.process import service

    with service("run") as stop:
        from reidstream_services.launcher.service import Run, Wishes

        if not Run(flags | {"sources": sources or None}, Wishes(out, state, serve, render), stop).execute():
            raise typer.Exit(INTERRUPTED)


@with_flags(*(name for name in EVERYTHING if name != "config"))
def demo(
    flags: Flags,
    cameras: Annotated[int, typer.Option(min=1, max=200)] = 3,
    walkers: Annotated[int, typer.Option(min=1, max=1000)] = 6,
    duration_s: Annotated[float, typer.Option(min=1, max=3600)] = 60,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    out: Out = None,
    serve: Serve = False,
    render: Render = False,
) -> None:
    """Run the pipeline on a simulated site, and score it."""
    from reidstream.evaluation.identity_score import score_site
    from reidstream.simulation import write_site
    from reidstream_services.launcher.service import Run, Wishes
    from reidstream_services.process import service

    with tempfile.TemporaryDirectory(prefix="reidstream-demo-") as folder:
        typer.echo(
            f"Drawing {walkers} people who walk among {cameras} cameras for {duration_s:g} s.", err=True
        )
        videos = write_site(Path(folder), cameras, walkers, duration_s, seed)
        results = out or Path(folder, "out")

        def print_score() -> None:
            score = score_site(Path(folder), results)
            typer.echo(
                f"Site IDF1 {score.idf1:.1f}: {score.found_ids} identities for {score.true_ids} people."
            )

        with service("demo") as stop:
            sources = {"sources": [str(video) for video in videos]}
            wishes = Wishes(results, None, serve, render, print_score, keeps_out=out is not None)
            if not Run(flags | sources, wishes, stop).execute():
                raise typer.Exit(INTERRUPTED)


COMMANDS = [run, demo]
