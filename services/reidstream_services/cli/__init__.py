"""The command line. Command modules import heavy libraries only when a command runs."""

import os
import sys
from importlib import import_module
from pkgutil import iter_modules

import typer

from reidstream.errors import ReidstreamError


def main() -> None:
    # The arrays are small and the processes many: a pool of threads in each would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    app = typer.Typer(
        help="Follow people across cameras that do not overlap.",
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(lambda: None)
    for module in iter_modules(__path__):
        for command in getattr(import_module(f"{__name__}.{module.name}"), "COMMANDS", ()):
            app.command()(command)
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="reidstream", standalone_mode=False))
    except (ReidstreamError, typer.TyperException) as error:
        text = error.format_message() if isinstance(error, typer.TyperException) else str(error)
        print("reidstream:", *text.split(), file=sys.stderr)
        sys.exit(error.exit_code)
