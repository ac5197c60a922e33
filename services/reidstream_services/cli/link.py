"""`reidstream link`: somebody else's tracks through the online linker."""

from pathlib import Path
from typing import Annotated

import typer

from reidstream.errors import ReidstreamError
from reidstream.outputs import writing
from reidstream_services.cli.options import Flags, with_flags


@with_flags("config", "embedder", "device", "threads")
def link(
    flags: Flags,
    sightings: Annotated[Path, typer.Argument(help="CSV with the columns camera,track,time,image.")],
    out: Annotated[Path, typer.Option(help="Where to write camera,track,identity.")],
) -> None:
    """Give site-wide identities to tracks of person crops, in time order."""
    from reidstream.appearance import load_embedder
    from reidstream.config import load_settings
    from reidstream.linking.linker import Linker
    from reidstream.sightings import embed_sightings, link_sightings, read_sightings, write_identities

    settings, rows = load_settings(flags), read_sightings(sightings)
    if out.exists() and out.samefile(sightings):
        raise ReidstreamError(f"--out would overwrite the sightings in {sightings}. Name another file.")
    embedder = load_embedder(settings.embedder, device=settings.device, threads=settings.threads)
    linker = Linker(embedder.calibration, settings.declared_links())
    with writing(out):
        identities = link_sightings(rows, embed_sightings(rows, embedder), linker)
        write_identities(out, identities)
    typer.echo(f"{len(identities)} tracks, {len(set(identities.values()))} identities: {out}", err=True)


COMMANDS = [link]
