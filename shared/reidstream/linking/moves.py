"""The ways in which two identities' visits can be regrouped around one visit."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from reidstream.linking.gallery import clash, clashes, place_of
from reidstream.linking.records import Visit

Group: TypeAlias = list[Visit]
# From the visit's own group, the other group, the visit and its rival there, to the groups that result.
Move: TypeAlias = Callable[[Group, Group, Visit, Visit], list[Group]]


def rival_of(visit: Visit, others: Group) -> Visit:
    """The one that would have to give way: seen with it, or else closest in time, in its camera if any is."""
    return min(
        others,
        key=lambda other: (
            not clash(visit, other),
            abs(other.start_s - visit.start_s) * (1 if other.camera == visit.camera else 10),
        ),
    )


def _without(group: Group, visit: Visit) -> Group:
    return [other for other in group if other is not visit]


def _cut(group: Group, visit: Visit, after: int = 0) -> tuple[Group, Group]:
    place = place_of(visit, group) + after
    return group[:place], group[place:]


def stay(own: Group, others: Group, visit: Visit, rival: Visit) -> list[Group]:
    return [own, others]


def leave(own: Group, others: Group, visit: Visit, rival: Visit) -> list[Group]:
    return [_without(own, visit), [visit]]


def cut_before(own: Group, others: Group, visit: Visit, rival: Visit) -> list[Group]:
    return list(_cut(own, visit))


def join(own: Group, others: Group, visit: Visit, rival: Visit) -> list[Group]:
    return [_without(own, visit), [*others, visit]]


def merge(own: Group, others: Group, visit: Visit, rival: Visit) -> list[Group]:
    return [own + others]


def displace(own: Group, others: Group, visit: Visit, rival: Visit) -> list[Group]:
    return [_without(own, visit), [*_without(others, rival), visit], [rival]]


def swap(own: Group, others: Group, visit: Visit, rival: Visit) -> list[Group]:
    return [[*_without(own, visit), rival], [*_without(others, rival), visit]]


def join_with_tail(own: Group, others: Group, visit: Visit, rival: Visit) -> list[Group]:
    head, tail = _cut(own, visit)
    return [head, others + tail]


def join_with_head(own: Group, others: Group, visit: Visit, rival: Visit) -> list[Group]:
    head, tail = _cut(own, visit, after=1)
    return [head + others, tail]


def displace_tail(own: Group, others: Group, visit: Visit, rival: Visit) -> list[Group]:
    (head, tail), (other_head, other_tail) = _cut(own, visit), _cut(others, rival)
    return [head, other_head + tail, other_tail]


def swap_tails(own: Group, others: Group, visit: Visit, rival: Visit) -> list[Group]:
    (head, tail), (other_head, other_tail) = _cut(own, visit), _cut(others, rival)
    return [head + other_tail, other_head + tail]


ALONE: tuple[Move, ...] = stay, leave, cut_before
PLAIN: tuple[Move, ...] = join, merge
CONTESTED: tuple[Move, ...] = displace, swap, join_with_tail, join_with_head, displace_tail, swap_tails


def is_allowed(before: Sequence[Group], after: Sequence[Group]) -> bool:
    """Nobody comes to be in two places of one camera, and what operators put together or apart stays so."""
    pinned = [owners for group in after if (owners := {visit.identity for visit in group if visit.pinned})]
    if any(len(owners) > 1 for owners in pinned) or len(pinned) > len(set[int | None]().union(*pinned)):
        return False
    remaining = sum(map(clashes, after))
    return not remaining or remaining < sum(map(clashes, before))
