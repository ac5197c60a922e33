"""Commands that watch a running site."""

import socket
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from reidstream.errors import Unavailable
from reidstream_services.cli.options import SITE, Flags, with_flags

if TYPE_CHECKING:
    from reidstream import Client


def client_for(flags: Flags) -> "Client":
    from reidstream import Client
    from reidstream.config import load_settings

    return Client.from_settings(load_settings(flags))


@with_flags(*SITE)
def events(
    flags: Flags,
    group: Annotated[str | None, typer.Option(metavar="G", help="Go on where this group left off.")] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="ID", help="Start after this event; 0 is the oldest.")
    ] = None,
    follow: Annotated[bool, typer.Option("--follow", help="Wait for new events.")] = False,
    types: Annotated[list[str] | None, typer.Option("--type", help="Only this type or family.")] = None,
    cameras: Annotated[list[str] | None, typer.Option("--camera", help="Only this camera.")] = None,
    identities: Annotated[list[int] | None, typer.Option("--identity", help="Only this person.")] = None,
) -> None:
    """Print events as JSON lines."""
    for event in client_for(flags).events(
        group,
        start=start,
        follow=follow,
        types=types or (),
        cameras=cameras or (),
        identities=identities or (),
        on_gap=lambda missed: print(f"reidstream: {missed} events expired unread.", file=sys.stderr),
    ):
        print(event.json(), flush=follow or group is not None)


@with_flags(*SITE)
def status(
    flags: Flags, as_json: Annotated[bool, typer.Option("--json", help="For programs.")] = False
) -> None:
    """Show the cameras, the workers and what is waiting."""
    import msgspec
    from rich.console import Console
    from rich.table import Table

    found = client_for(flags).status()
    if as_json:
        return print(msgspec.json.encode(found).decode())
    cameras = Table(
        "camera", "state", "rate", "dropped", "delay", "in view", "cause", box=None, pad_edge=False
    )
    for one in found.cameras:
        state = f"{one.progress:.0%}" if one.state == "online" and one.progress is not None else one.state
        delay = "" if one.delay_s is None else f"{one.delay_s:.2f} s"
        cameras.add_row(
            one.name, state, f"{one.rate_hz:.1f}/s", str(one.dropped), delay, str(one.people), one.cause
        )
    workers = Table("worker", "host", "pid", "doing", box=None, pad_edge=False)
    for worker in found.workers:
        doing = f"{worker.handled} messages, {worker.utilisation:.0%} busy"
        if worker.role == "decoder":
            doing = ", ".join(worker.cameras) or "standing by"
        elif worker.role != "embedder" and not worker.leader:
            doing = "standing by"
        workers.add_row(worker.role, worker.host, str(worker.pid), doing)
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(
        f"Site {found.site}: {found.identities} identities, {found.events} events,",
        f"{found.dead_letters} dead letters",
    )
    console.print("", cameras, "", workers, "", sep="\n")
    console.print("Waiting:", ", ".join(f"{count} {stream}" for stream, count in found.backlog.items()))
    for problem in found.problems:
        console.print(f"Problem: {problem}.")
    return None


@with_flags(*SITE)
def remove(flags: Flags, camera: str) -> None:
    """Take away a camera whose decoder has stopped for good."""
    client_for(flags).remove_camera(camera)


@with_flags(*SITE)
def health(flags: Flags, role: str) -> None:
    """Succeed if a worker of this role on this host reports to the site."""
    if not any(w.role == role and w.host == socket.gethostname() for w in client_for(flags).status().workers):
        raise Unavailable(f"no {role} of this host reports to the site.")


COMMANDS = [events, status, remove, health]
