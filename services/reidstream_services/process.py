"""What every process does first: log to standard error, hide its arguments and listen for signals."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from setproctitle import setproctitle

from reidstream.bus.server import Stopped


@contextmanager
def service(role: str) -> Iterator[Event]:
    """Yields the event that SIGTERM and Ctrl-C set."""
    setproctitle(f"reidstream {role}")  # a URL among the arguments may hold a password
    logging.basicConfig(format=f"{role}: %(message)s", level=logging.WARNING)
    for package in ("reidstream", "reidstream_services"):
        logging.getLogger(package).setLevel(logging.INFO)
    stop = Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # From a thread, as the handler may interrupt code that holds the event's own lock.
        signal.signal(number, lambda *_: Thread(target=stop.set).start())
    with suppress(Stopped):
        yield stop
