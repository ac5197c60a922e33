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
    numbers = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", share)
    if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
        raise ReidstreamError(f"--share {share} is not K/N with K from 1 to N, such as 2/3.")
    _serve(
        "decoder", flags | {"sources": sources or None}, share=(int(numbers[1]), int(numbers[2])), stay=stay
    )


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


@with_flags(*SITE, *MODELS, "host", "port")
def api(flags: Flags) -> None:
    """Serve the web page, the HTTP API and the metrics."""
    _serve("api", flags)


def _serve(role: str, flags: Flags, **options: object) -> None:
    from reidstream_services.process import work_as

    work_as(role, flags, **options)


COMMANDS = [decoder, embedder, tracker, linker, api]
