"""The api process."""

import logging
import socket
import sys
from contextlib import suppress
from threading import Event, Thread, Timer

import uvicorn

from reidstream.client import Client
from reidstream.config import Settings
from reidstream.errors import ReidstreamError
from reidstream_services.api.address import address_of, listen
from reidstream_services.api.app import create_app

GRACE_S = 1.0
INDEX_AFTER_S = 1.0  # the caller who started this process is served first

log = logging.getLogger(__name__)


def serve(settings: Settings, stop: Event, listener: socket.socket | None = None) -> None:
    if listener is None:
        listener = listen(settings)
        log.info("Look: %s", address_of(listener))
    # Connections inherit it. Otherwise each answer's body waits 40 ms for the ACK of its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client = Client.from_settings(settings)
    app = create_app(client, settings.token)
    config = uvicorn.Config(
        app, log_config=None, access_log=False, lifespan="off", ws="none", server_header=False
    )
    server = uvicorn.Server(config)
    sys.setswitchinterval(0.001)  # a request need not wait long for the thread that builds the index

    def prepare_search() -> None:
        with suppress(ReidstreamError):  # its thread keeps trying
            client.prepare_search()

    # Off the main thread, uvicorn leaves the signals alone, and a stalled peer cannot delay the exit.
    serving = Thread(target=server.run, args=([listener],), daemon=True)
    preparing = Timer(INDEX_AFTER_S, prepare_search)
    preparing.daemon = True
    serving.start()
    preparing.start()
    while serving.is_alive() and not stop.wait(1):
        pass
    server.should_exit = True
    for stream in list(app.state.subscribers):
        stream.close()
    serving.join(GRACE_S)
    if not stop.is_set():
        raise SystemExit(1)
