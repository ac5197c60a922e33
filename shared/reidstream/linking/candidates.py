"""The few identities that are worth weighing against one visit."""

import numpy as np

from reidstream.linking.evidence import Evidence
from reidstream.linking.knowledge import Knowledge
from reidstream.linking.records import Visit

CANDIDATES = 4
HOPELESS = -6.0  # log odds
ALIKE = 1.0


def find_candidates(visit: Visit, time_s: float, known: Knowledge) -> tuple[list[int], Visit | None]:
    """Other identities, the likeliest first; and the closest lookalike whom another camera saw meanwhile."""
    shortlist = known.gallery.index.shortlist(visit, known.comparison.slope, known.routes)
    companions = known.gallery.members.get(visit.identity or 0, [])[-4:]
    shortlist += [other for other in companions if _at_once(visit, other)]
    if not shortlist:
        return [], None
    evidence = Evidence([visit, *shortlist], time_s, known)
    likeness = evidence.likeness.between(0, np.arange(1, len(shortlist) + 1)).tolist()
    best: dict[int, float] = {}
    lookalike, closest = None, ALIKE
    for row, (other, looks) in enumerate(zip(shortlist, likeness, strict=True), 1):
        if looks > closest and _at_once(visit, other):
            lookalike, closest = other, looks
        if looks > 2 * HOPELESS and other.identity and other.identity != visit.identity:
            pair = (row, 0) if other.start_s <= visit.start_s else (0, row)
            odds = looks + evidence.step(*pair) + evidence.alongside(*pair)
            best[other.identity] = max(odds, best.get(other.identity, odds))
    ranked = sorted(best, key=lambda identity: -best[identity])[:CANDIDATES]
    return [identity for identity in ranked if best[identity] > HOPELESS], lookalike


def _at_once(visit: Visit, other: Visit) -> bool:
    return visit.camera != other.camera and visit.start_s < other.end_s and other.start_s < visit.end_s
