"""Which embedder a site's vectors come from. Vectors of two models cannot be compared."""

from msgspec import Struct

from reidstream.bus.site import Site
from reidstream.codec import decode, encode
from reidstream.errors import ReidstreamError
from reidstream.linking.calibration import Calibration


class EmbedderCard(Struct, frozen=True):
    name: str
    fingerprint: str
    dimension: int
    calibration: Calibration | None


def read_card(site: Site) -> EmbedderCard | None:
    stored = site.redis("HGET", site.keys.meta, "embedder")
    return decode(stored, EmbedderCard) if stored else None


def claim_card(site: Site, card: EmbedderCard) -> None:
    """The first embedder of a site decides for all."""
    if (stored := read_card(site)) is None:
        site.redis("HSETNX", site.keys.meta, "embedder", encode(card))
        stored = read_card(site) or card
    if stored.fingerprint != card.fingerprint:
        raise ReidstreamError(
            f"site {site.name} holds vectors of the embedder {stored.name} ({stored.fingerprint[:12]}), "
            f"which cannot be compared with those of {card.name} ({card.fingerprint[:12]}). "
            "Use that embedder, or start a new gallery with another --site or --state."
        )
