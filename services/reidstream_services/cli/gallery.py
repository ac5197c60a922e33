"""Commands that list and correct the gallery."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from reidstream.errors import ReidstreamError
from reidstream_services.cli.options import SITE, Flags, with_flags
from reidstream_services.cli.site import client_for

if TYPE_CHECKING:
    from reidstream import Event

_MOMENT = "2027-01-02T14:30, Unix seconds, or an age such as 15m."

Cameras = Annotated[list[str] | None, typer.Option("--camera", metavar="NAME", help="Only this camera.")]
Since = Annotated[str | None, typer.Option(metavar="TIME", help=_MOMENT)]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="Likewise.")]
Json = Annotated[bool, typer.Option("--json", help="As JSON.")]
Identities = Annotated[list[int] | None, typer.Argument(metavar="[IDENTITY]...", help="[default: everybody]")]


@with_flags(*SITE)
def merge(flags: Flags, identities: Annotated[list[int], typer.Argument(metavar="IDENTITY...")]) -> None:
    """Say that these identities are one person."""
    _print_events(client_for(flags).merge(*identities))


@with_flags(*SITE)
def split(
    flags: Flags, identity: int, tracks: Annotated[list[str], typer.Argument(metavar="CAMERA:TRACK...")]
) -> None:
    """Say that these tracks of an identity are somebody else."""
    from reidstream.scope import parse_track

    _print_events(client_for(flags).split(identity, map(parse_track, tracks)))


@with_flags(*SITE)
def forget(flags: Flags, identity: int) -> None:
    """Erase a person: their visits, vectors, pictures and events."""
    _print_events(client_for(flags).forget(identity))


@with_flags(*SITE)
def label(
    flags: Flags,
    identity: int,
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="An empty text clears it.")] = None,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="Likewise.")] = None,
) -> None:
    """Give an identity a name or a note."""
    if name is None and note is None:
        raise ReidstreamError("give --name or --note.")
    client_for(flags).label(identity, name=name, note=note)


@with_flags(*SITE)
def journeys(
    flags: Flags,
    identities: Identities = None,
    cameras: Cameras = None,
    since: Since = None,
    until: Until = None,
    as_json: Json = False,
) -> None:
    """Print each person's journey, as CSV."""
    from reidstream.client.export import journeys_csv
    from reidstream.scope import Scope

    found = client_for(flags).all_journeys(Scope.of(cameras or (), since, until), identities or ())
    sys.stdout.writelines(_json_array(found) if as_json else journeys_csv(found))


@with_flags(*SITE)
def visits(
    flags: Flags,
    identities: Identities = None,
    cameras: Cameras = None,
    since: Since = None,
    until: Until = None,
    as_json: Json = False,
) -> None:
    """Print each visit to a camera, as CSV."""
    from reidstream.client.export import visits_csv
    from reidstream.scope import Scope

    scope = Scope.of(cameras or (), since, until)
    found = client_for(flags).all_journeys(scope, identities or ())
    listed = (visit for journey in found for visit in scope.among(journey.visits))
    sys.stdout.writelines(_json_array(listed) if as_json else visits_csv(found, scope))


def _json_array(records: Iterable[object]) -> Iterable[str]:
    """A record a line, without holding them all."""
    import msgspec

    separator = "["
    for record in records:
        yield f"{separator}\n{msgspec.json.encode(record).decode()}"
        separator = ","
    yield "[]\n" if separator == "[" else "\n]\n"


def _print_events(events: "list[Event]") -> None:
    for event in events:
        print(event.json())


COMMANDS = [merge, split, forget, label, journeys, visits]
