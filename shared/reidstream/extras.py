"""Parts of the product that need an optional install."""

from collections.abc import Iterator
from contextlib import contextmanager

from reidstream.errors import ReidstreamError


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Goes around the imports."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ReidstreamError(
            f"{purpose} needs {error.name}: in reidstream's folder, run pip install '.[{extra}]'"
        ) from None
