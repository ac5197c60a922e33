"""Following the stored visits from outside the linker. A visit is named by its member of `visits`."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reidstream.bus.site import Site

_PAGE = 2000
_TALLY = """#!lua flags=no-writes
return {redis.call('GET', KEYS[1]), redis.call('ZCARD', KEYS[2]), redis.call('HGET', KEYS[3], 'retention_ms'),
  redis.call('ZRANGE', KEYS[2], 0, 0, 'WITHSCORES')[2] or false}"""


class Tally(NamedTuple):
    """The gallery at one instant."""

    step: int  # the linker's, which changes with every write
    visits: int
    retention_ms: float
    oldest_ms: float  # no visit was last written earlier


def read_tally(site: Site) -> Tally:
    keys = [site.keys.step("linker"), site.keys.visits, site.keys.meta]
    step, visits, retention_ms, oldest_ms = site.redis.script(_TALLY, keys)
    return Tally(int(step or 0), visits, float(retention_ms or math.inf), float(oldest_ms or math.inf))


def written_since(site: Site, since_ms: float) -> Iterator[dict[bytes, float]]:
    """Pages of visits with the time of their last write, oldest first. One may come twice."""
    count = _PAGE
    while True:
        flat = site.redis(
            "ZRANGEBYSCORE", site.keys.visits, since_ms, "+inf", "WITHSCORES", "LIMIT", 0, count
        )
        if flat:
            yield dict(zip(flat[::2], map(float, flat[1::2]), strict=True))
        if len(flat) < 2 * count:
            return
        count = 2 * count if float(flat[-1]) == since_ms else _PAGE  # one step wrote a whole page
        since_ms = float(flat[-1])


def missing_among(site: Site, members: Sequence[bytes]) -> Iterator[bytes]:
    for first in range(0, len(members), _PAGE):
        page = members[first : first + _PAGE]
        scores = site.redis("ZMSCORE", site.keys.visits, *page)
        yield from (member for member, score in zip(page, scores, strict=True) if score is None)
