"""The two private Redis servers of a `run`."""

import fcntl
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from reidstream.bus.server import Server
from reidstream.errors import ReidstreamError, Unavailable
from reidstream_services.launcher.children import Children


def server_program() -> str:
    if program := shutil.which("redis-server") or shutil.which("valkey-server"):
        return program
    install = "brew install redis" if sys.platform == "darwin" else "sudo apt-get install redis-server"
    raise ReidstreamError(
        f"found neither redis-server nor valkey-server. Run `{install}`, or give --redis URL."
    )


@contextmanager
def own_state(state: Path) -> Iterator[None]:
    """Two servers on one append-only file would ruin it."""
    try:
        state.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (state / "lock").open("w")
    except OSError as error:
        raise ReidstreamError(f"cannot keep state in {state}: {error.strerror}.") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ReidstreamError(
                f"another run is using {state}. Stop it, or give another --state."
            ) from None
        yield


def start_servers(children: Children, state: Path | None) -> dict[str, str]:
    """Returns the settings that reach them. Without `state` nothing outlives the run."""
    program, urls = server_program(), {}
    # Without its binary preamble, which would keep the bytes of deleted stream entries.
    logged = [
        "--appendonly",
        "yes",
        "--aof-use-rdb-preamble",
        "no",
        "--dir",
        str((state or children.scratch).absolute()),
    ]
    for setting, options in (("redis", logged), ("frames_redis", ["--dir", str(children.scratch)])):
        socket = children.scratch / f"{setting}.sock"
        common = ["--port", "0", "--unixsocket", str(socket), "--unixsocketperm", "700", "--save", ""]
        command = [program, *common, "--loglevel", "warning", *options]
        children.start(setting, partial(os.execv, program, command), server=True)
        urls[setting] = f"unix://{socket}"
    for url in urls.values():
        server = Server(url)
        while True:  # a long append-only file takes its time
            try:
                server("DBSIZE")
                break
            except Unavailable:
                children.watch()
                time.sleep(0.01)
        server.close()
    return urls
