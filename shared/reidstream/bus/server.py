"""One Redis server, with raw replies, no hidden retries, and errors that a user can read."""

import logging
import time
from collections.abc import Callable, Iterable, Sequence
from threading import Event
from typing import Any, TypeVar
from urllib.parse import urlsplit

import redis
from redis import exceptions

from reidstream.errors import ReidstreamError, Unavailable

T = TypeVar("T")
Command = Sequence[bytes | str | int | float]

TIMEOUT_S = 5.0
# Short enough that a process notices a signal at once; a wake-up costs some 50 µs.
BLOCK_MS = 250

log = logging.getLogger(__name__)


class Refused(ReidstreamError):
    """The server answered with an error."""


class Server:
    def __init__(self, url: str, password: str | None = None) -> None:
        try:
            parts = urlsplit(url)
            if "@" in parts.path + parts.query + parts.fragment and parts.scheme != "unix":
                raise ValueError  # part of the password would pass for the host
            self.address = f"{parts.scheme}://{parts.hostname or ''}"
            self.address += f":{parts.port}{parts.path}" if parts.port else parts.path
            self._pool = redis.ConnectionPool.from_url(
                url,
                password=password,
                protocol=2,
                socket_timeout=TIMEOUT_S,
                socket_connect_timeout=TIMEOUT_S / 2,
                max_connections=10_000,
            )
        except ValueError:
            raise ReidstreamError(
                "a Redis address reads redis://HOST:PORT, rediss://HOST:PORT or unix:///PATH, "
                "with any special characters of its password percent-encoded."
            ) from None

    def __call__(self, *command: bytes | str | int | float) -> Any:
        return self.batch([command])[0]

    def batch(self, commands: Iterable[Command]) -> list[Any]:
        """One round trip, sent once: whether a repeat is safe is for the caller to know."""
        listed = list(commands)
        try:
            connection: Any = self._pool.get_connection()
            try:
                connection.send_packed_command(connection.pack_commands(listed))
                return [connection.read_response() for _ in listed]
            except BaseException:
                connection.disconnect()  # replies may be left unread
                raise
            finally:
                self._pool.release(connection)
        except exceptions.AuthenticationError:
            raise ReidstreamError(
                f"Redis at {self.address} wants another password. Set REIDSTREAM_REDIS_PASSWORD."
            ) from None
        except exceptions.OutOfMemoryError:
            raise Unavailable(f"Redis at {self.address} is full. Raise its maxmemory.") from None
        except (exceptions.ConnectionError, exceptions.TimeoutError, exceptions.ReadOnlyError) as error:
            raise Unavailable(f"cannot reach Redis at {self.address} ({str(error).rstrip('.')}).") from None
        except (exceptions.RedisError, TypeError, OSError) as error:  # the last two: a bad option in the URL
            kind = Unavailable if str(error).startswith(("BUSY ", "MISCONF")) else Refused
            raise kind(f"Redis at {self.address}: {error}") from None

    def script(self, source: str, keys: Sequence[str], *arguments: bytes | str | int | float) -> Any:
        return self("EVAL", source, len(keys), *keys, *arguments)

    def hash(self, key: str) -> dict[str, bytes]:
        return as_fields(self("HGETALL", key))

    def info(self, section: str) -> dict[str, str]:
        return dict(line.split(":", 1) for line in self("INFO", section).decode().splitlines() if ":" in line)

    def create_group(self, stream: str, group: str, start: str = "0") -> None:
        try:
            self("XGROUP", "CREATE", stream, group, start, "MKSTREAM")
        except Refused as error:
            if "BUSYGROUP" not in str(error):
                raise

    def rewrite_log(self, *, wait: bool) -> None:
        """Rewrite the append-only file, which until then holds all that was ever deleted."""

        def busy() -> bool:
            state = self.info("persistence")
            return "1" in (state["aof_rewrite_in_progress"], state["aof_rewrite_scheduled"])

        if self.info("persistence")["aof_enabled"] != "1":
            return
        while True:  # a rewrite that is under way began too early to count
            try:
                self("BGREWRITEAOF")
                break
            except Refused as error:
                if "in progress" not in str(error):
                    raise
                if not wait:
                    return
                time.sleep(0.05)
        while wait and busy():
            time.sleep(0.02)
        if wait and self.info("persistence")["aof_last_bgrewrite_status"] != "ok":
            raise Unavailable(f"Redis at {self.address} could not rewrite its append-only file. See its log.")

    def close(self) -> None:
        self._pool.disconnect()


def as_fields(flat: Sequence[Any]) -> dict[str, Any]:
    """Redis's list of names and values, as a dict."""
    return {name.decode(): value for name, value in zip(flat[::2], flat[1::2], strict=True)}


class Stopped(Exception):
    """The process was told to stop while it waited."""


def persist(stop: Event, action: Callable[[], T]) -> T:
    """Repeat `action`, which must be safe to repeat, for as long as Redis is away or full."""
    pause_s = 0.0
    while True:
        try:
            result = action()
        except Unavailable as error:
            if not pause_s:
                log.warning("%s Trying again.", error)
            pause_s = min(pause_s * 2 or 0.05, 0.5)
            if stop.wait(pause_s):
                raise Stopped from None
        else:
            if pause_s:
                log.info("Redis is back.")
            return result
