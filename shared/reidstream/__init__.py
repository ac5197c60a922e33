"""Follow people across cameras that do not overlap."""

from typing import TYPE_CHECKING, Any

from reidstream.errors import NotFound, ReidstreamError, Unavailable

if TYPE_CHECKING:
    from reidstream.client import Client
    from reidstream.events import Event

__all__ = ["Client", "Event", "NotFound", "ReidstreamError", "Unavailable"]


def __getattr__(name: str) -> Any:
    """On first use, so that importing any other module does not load Redis's client."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from reidstream import client

    return getattr(client, name)
