"""Pictures to vectors, and a run's tracks to pictures."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from reidstream.errors import ReidstreamError
from reidstream.outputs import writing
from reidstream_services.cli.options import with_flags

if TYPE_CHECKING:
    from reidstream.appearance import Embedder

EMBEDDING = ("config", "embedder", "device", "threads")


def chosen_embedder(flags: dict[str, Any]) -> "Embedder":
    from reidstream.appearance import load_embedder
    from reidstream.config import load_settings

    settings = load_settings(flags)
    return load_embedder(settings.embedder, device=settings.device, threads=settings.threads)


@with_flags(*EMBEDDING)
def embed(
    flags: dict[str, Any],
    image_dir: Annotated[Path, Argument(help="A folder of crops; its subfolders count too.")],
    out: Annotated[Path, Option(metavar="FILE.npz", help="Gets the arrays names and vectors.")],
) -> None:
    """Give every picture in a folder its vector."""
    import numpy as np

    from reidstream.evaluation.datasets import list_pictures
    from reidstream.evaluation.embedding import embed_pictures

    paths = list_pictures(image_dir)
    if not paths:
        raise ReidstreamError(
            f"{image_dir}: {'holds no pictures' if image_dir.is_dir() else 'no such folder'}"
        )
    with writing(out):
        vectors = embed_pictures(chosen_embedder(flags), paths)
        with out.open("wb") as file:
            np.savez(file, names=[path.relative_to(image_dir).as_posix() for path in paths], vectors=vectors)
    print(f"Wrote {len(vectors)} vectors of {vectors.shape[1]} values to {out}.")


def crops(
    result_dir: Annotated[Path, Argument(help="What `run --out` wrote.")],
    sources: Annotated[list[str], Argument(metavar="[NAME=]SOURCE...", help="The files of that run.")],
    out: Annotated[Path, Option(metavar="DIR", help="Gets train/, query/ and gallery/.")],
) -> None:
    """Cut a run's tracks out of its videos, as a data set to train on."""
    from reidstream.evaluation.site_crops import write_site_crops
    from reidstream.video.source import parse_source

    with writing(out, folder=True):
        counts = write_site_crops(result_dir, [parse_source(text) for text in sources], out)
    print(f"Wrote to {out}:", ", ".join(f"{count} {part}" for part, count in counts.items()))


COMMANDS = [embed, crops]
