"""What every process does first: log to standard error, hide its arguments and listen for signals."""

import logging
import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from threading import Event, Thread
from typing import Any

from setproctitle import setproctitle

from reidstream.bus.server import Stopped
from reidstream.config import load_settings


@contextmanager
def service(role: str) -> Iterator[Event]:
    """Yields the event that SIGTERM and Ctrl-C set."""
    setproctitle(f"reidstream {role}")  # a URL among the arguments may hold a password
    logging.basicConfig(format=f"{role}: %(message)s", level=logging.WARNING, force=True)
    for package in ("reidstream", "reidstream_services"):
        logging.getLogger(package).setLevel(logging.INFO)
    stop = Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # From a thread, as the handler may interrupt code that holds the event's own lock.
        signal.signal(number, lambda *_: Thread(target=stop.set).start())
    with suppress(Stopped):
        yield stop


def work_as(role: str, flags: Mapping[str, Any], **options: Any) -> None:
    """Be that worker until told to stop. Only its own libraries are imported."""
    with service(role) as stop:
        serve = import_module(f"reidstream_services.{role}.service").serve
        if role == "decoder":  # which reads the site's file again whenever that changes
            serve(partial(load_settings, flags, with_cameras=True), stop, **options)
        else:
            serve(load_settings(flags), stop, **options)
