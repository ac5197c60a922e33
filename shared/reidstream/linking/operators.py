"""Merges and splits by hand. The visits are pinned, so the linker never undoes them."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from reidstream.errors import ReidstreamError
from reidstream.linking.gallery import Gallery, clash, clashes
from reidstream.linking.records import Decision, TrackKey, Visit, in_time


def merge(gallery: Gallery, identities: Sequence[int]) -> list[Decision]:
    if len(set(identities)) < 2:
        raise ReidstreamError("a merge needs at least two different identities.")
    kept, *retired = sorted(set(identities))
    groups = [gallery.existing(identity) for identity in (kept, *retired)]
    visits = sorted((visit for group in groups for visit in group), key=in_time)
    if clashes(visits) > sum(map(clashes, groups)):
        one, other = next(
            (a, b) for a, b in combinations(visits, 2) if a.identity != b.identity and clash(a, b)
        )
        raise ReidstreamError(
            f"{one.camera} saw identities {one.identity} and {other.identity} at once (tracks "
            f"{one.track} and {other.track}), so they are two people. Split the wrong track off first."
        )
    _pin(gallery, visits, kept)
    return [Decision("identity.merged", identity=kept, retired=tuple(retired), remaining=(kept,))]


def split(gallery: Gallery, identity: int, tracks: Sequence[TrackKey]) -> list[Decision]:
    members, named = gallery.existing(identity), {(camera, track) for camera, track in tracks}
    if unknown := named - {visit.key for visit in members}:
        raise ReidstreamError("identity {} has no track {}:{}.".format(identity, *min(unknown)))
    if not 0 < len(named) < len(members):
        raise ReidstreamError(f"name some, but not all, of the tracks of identity {identity}.")
    new, leaving = gallery.new_identity(), [visit for visit in members if visit.key in named]
    _pin(gallery, leaving, new)
    _pin(gallery, [visit for visit in members if visit.key not in named], identity)
    revised = [Decision("identity.revised", *visit.key, new, identity) for visit in leaving]
    return [Decision("identity.split", identity=identity, remaining=(identity, new)), *revised]


def _pin(gallery: Gallery, visits: Iterable[Visit], identity: int) -> None:
    for visit in visits:
        visit.pinned = True
        if visit.identity != identity:
            visit.reason = None
        gallery.assign(visit, identity)
