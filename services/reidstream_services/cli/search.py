"""`search`, and the fitting of the head that it reads descriptions with."""

import os
import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reidstream.outputs import writing
from reidstream_services.cli.gallery import Cameras, Json, Since, Until
from reidstream_services.cli.options import MODELS, SITE, Flags, with_flags
from reidstream_services.cli.site import client_for

if TYPE_CHECKING:
    from reidstream import Client
    from reidstream.search.results import Match, SearchResult


@with_flags(*SITE, *MODELS)
def search(
    flags: Flags,
    file: Annotated[
        Path | None, typer.Argument(help="A crop, a whole frame, a clip, or a description.")
    ] = None,
    text: Annotated[str | None, typer.Option(help='Clothing, as in "red top, dark trousers".')] = None,
    track: Annotated[str | None, typer.Option(metavar="CAMERA:TRACK", help="A stored track.")] = None,
    subject: Annotated[int | None, typer.Option(metavar="N", help="Which of the file's people.")] = None,
    cameras: Cameras = None,
    since: Since = None,
    until: Until = None,
    limit: Annotated[int, typer.Option(metavar="N")] = 10,
    rerank: Annotated[bool, typer.Option("--rerank", help="Also ask each match's neighbours.")] = False,
    thumbnails: Annotated[Path | None, typer.Option(metavar="DIR", help="Save their pictures here.")] = None,
    as_json: Json = False,
) -> None:
    """Find where else a person was."""
    import msgspec

    from reidstream.scope import Scope, parse_track

    if file and text is None and len(file.parts) == 1 and not file.suffix and not os.path.lexists(file):
        file, text = None, str(file)
    client, scope = client_for(flags), Scope.of(cameras or (), since, until)
    key = None if track is None else parse_track(track)
    result = client.search(
        file, text=text, track=key, subject=subject, scope=scope, limit=limit, rerank=rerank
    )
    if result.not_understood:
        print(f"reidstream: not understood: {', '.join(result.not_understood)}.", file=sys.stderr)
    if thumbnails:
        _save_thumbnails(client, result, thumbnails)
    if as_json:
        print(msgspec.json.encode(result).decode())
    else:
        _print_result(result)


@with_flags("embedder", "device", "threads")
def fit_text(
    flags: Flags,
    market: Annotated[Path, typer.Argument(help="The Market-1501 folder.")],
    attributes: Annotated[Path, typer.Argument(help="Its market_attribute.mat.")],
) -> None:
    """Teach text search to read an embedder's vectors."""
    from reidstream.appearance import load_embedder
    from reidstream.config import load_settings
    from reidstream.search.fitting import fit_on_market, save_head

    settings = load_settings(flags)
    embedder = load_embedder(settings.embedder, device=settings.device, threads=settings.threads)
    print(f"Wrote {save_head(fit_on_market(embedder, market, attributes), settings.embedder)}")


def _print_result(result: "SearchResult") -> None:
    if len(result.subjects) > 1:
        print(f"The file shows {len(result.subjects)} people. Choose another with --subject N:")
        for one in result.subjects:
            when = "" if one.time_s is None else f" at {one.time_s:.1f} s"
            chosen = "  (searched)" if one.number == result.subject else ""
            print(f"  {one.number}: box {','.join(map(str, one.box))}{when}{chosen}")
    if result.understood:
        print(f"Looking for: {', '.join(result.understood)}.")
    for match in result.matches:
        print(_line(match))
    if not result.found:
        print("Nobody like this." + " The closest, who are probably somebody else:" * bool(result.closest))
        for match in result.closest[:3]:
            print(_line(match))


def _line(match: "Match") -> str:
    journey = match.journey
    first, last = (datetime.fromtimestamp(time_s) for time_s in (journey.first_s, journey.last_s))
    name = f" {journey.name!r}" if journey.name else ""
    who = f"{match.probability:5.0%}  identity {match.identity}{name}"
    return f"{who}  {first:%F %T} to {last:%T}  {journey.route()}"


def _save_thumbnails(client: "Client", result: "SearchResult", folder: Path) -> None:
    with writing(folder, folder=True):
        for match in result.matches:
            for number, visit in enumerate(match.journey.visits, 1):
                if visit.thumbnail:
                    jpeg = client.thumbnail(visit.camera, visit.track)
                    (folder / f"{match.identity}-{number}.jpg").write_bytes(jpeg)


COMMANDS = [search, fit_text]
