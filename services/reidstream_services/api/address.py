"""The api's listening socket."""

import errno
import ipaddress
import socket

from reidstream.config import Settings
from reidstream.errors import ReidstreamError


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def listen(settings: Settings, *, any_port: bool = False) -> socket.socket:
    """With `any_port`, a free port stands in for one that is taken."""
    host = settings.host
    if not is_loopback(host) and not settings.token:
        raise ReidstreamError(f"the api needs a token to listen on {host}. Set REIDSTREAM_TOKEN.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, settings.port), family=family)
    except OSError as error:
        if any_port and error.errno == errno.EADDRINUSE:
            return socket.create_server((host, 0), family=family)
        raise ReidstreamError(
            f"the api cannot listen: {error.strerror}. Give another --host or --port."
        ) from None


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"
