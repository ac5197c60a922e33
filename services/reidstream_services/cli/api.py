"""The api's command."""

from typing import Annotated

import typer

from reidstream_services.cli.options import MODELS, SITE, Flags, with_flags


@with_flags(*SITE, *MODELS, "host", "port")
def api(flags: Flags, fd: Annotated[int | None, typer.Option(hidden=True)] = None) -> None:
    """Serve the web page, the HTTP API and the metrics."""
    from reidstream.config import load_settings
    from reidstream_services.process import service

    with service("api") as stop:
        settings = load_settings(flags)
        from reidstream_services.api.service import serve

        serve(settings, stop, fd)


COMMANDS = [api]
