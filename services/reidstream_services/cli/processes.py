"""One command for each kind of process."""

import re
from typing import Annotated

import typer

from reidstream.errors import ReidstreamError
from reidstream_services.cli.options import DECODING, MODELS, SITE, Flags, with_flags
from reidstream_services.cli.pipeline import Sources


@with_flags(*SITE, *DECODING)
def decoder(
    flags: Flags,
    sources: Sources = None,
    share: Annotated[
        str, typer.Option(metavar="K/N", help="Take the Kth of N shares of the cameras.")
    ] = "1/1",
    stay: Annotated[bool, typer.Option("--stay", help="Stay up when the files have ended.")] = False,
) -> None:
    """Read cameras and publish their frames."""
    from reidstream.config import load_settings
    from reidstream_services.process import service

    numbers = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", share)
    if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
        raise ReidstreamError(f"--share {share} is not K/N with K from 1 to N, such as 2/3.")
    with service("decoder") as stop:
        from reidstream_services.decoder.service import serve

        flags["sources"] = sources or None
        serve(lambda: load_settings(flags, with_cameras=True), stop, (int(numbers[1]), int(numbers[2])), stay)


@with_flags(*SITE, *MODELS)
def embedder(flags: Flags) -> None:
    """Find and describe the people in frames. Run as many as you need."""
    _serve("embedder", flags)


@with_flags(*SITE, "tracker", "retention_s")
def tracker(flags: Flags) -> None:
    """Turn boxes into tracks. A second one stands by."""
    _serve("tracker", flags)


@with_flags(*SITE, "retention_s")
def linker(flags: Flags) -> None:
    """Give tracks their identities. A second one stands by."""
    _serve("linker", flags)


def _serve(role: str, flags: Flags) -> None:
    from importlib import import_module

    from reidstream.config import load_settings
    from reidstream_services.process import service

    with service(role) as stop:
        import_module(f"reidstream_services.{role}.service").serve(load_settings(flags), stop)


COMMANDS = [decoder, embedder, tracker, linker]
