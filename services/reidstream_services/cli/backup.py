"""`backup` and `restore`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from reidstream_services.cli.options import SITE, Flags, with_flags
from reidstream_services.cli.pipeline import State

if TYPE_CHECKING:
    from reidstream.bus.site import Site


@with_flags(*SITE)
def backup(flags: Flags, file: Path, state: State = None) -> None:
    """Write the gallery to a file. The site may be running."""
    from reidstream.bus.backup import back_up
    from reidstream.errors import ReidstreamError

    if state and not state.is_dir():
        raise ReidstreamError(f"{state} is not a folder.")
    with _site(flags, state) as site:
        typer.echo(f"Wrote {back_up(site, file)} identities to {file}.")


@with_flags(*SITE, "retention_s")
def restore(flags: Flags, file: Path, state: State = None) -> None:
    """Read a backup into a new site."""
    from reidstream.bus import backup

    with _site(flags, state) as site:
        typer.echo(f"Restored {backup.restore(site, file)} identities.")


@contextmanager
def _site(flags: Flags, state: Path | None) -> Iterator["Site"]:
    from reidstream.bus.site import Site
    from reidstream.config import load_settings
    from reidstream_services.launcher.children import Children
    from reidstream_services.launcher.servers import own_state, start_servers

    if state is None:
        yield Site(load_settings(flags))
    else:
        with own_state(state), Children(print) as children:
            yield Site(load_settings(flags | start_servers(children, state)))


COMMANDS = [backup, restore]
