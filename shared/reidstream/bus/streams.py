"""Entries of streams, and what becomes of those that cannot be used."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec

from reidstream.bus.keys import FIELD
from reidstream.bus.server import BLOCK_MS, Command
from reidstream.bus.site import Site
from reidstream.codec import decode, encode
from reidstream.errors import ReidstreamError

T = TypeVar("T")

MAX_MESSAGE_BYTES = 32 * 2**20
DEAD_LETTERS_KEPT = 1000


class Unreadable(ReidstreamError):
    """A corrupt message, or one of a version that this release does not know."""


class Entry(NamedTuple):
    stream: str
    id: bytes
    data: bytes

    @classmethod
    def of(cls, stream: str, reply: Sequence[Any]) -> "Entry":
        entry_id, fields = reply
        return cls(stream, entry_id, fields[1] if fields and fields[0] == FIELD.encode() else b"")

    @property
    def written_s(self) -> float:
        """By the server's clock."""
        return int(self.id.partition(b"-")[0]) / 1000

    def message(self, kind: type[T]) -> T:
        if len(self.data) > MAX_MESSAGE_BYTES:
            raise Unreadable(f"larger than {MAX_MESSAGE_BYTES} bytes")
        try:
            return decode(self.data, kind)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise Unreadable(str(error)) from None


class DeadLetter(msgspec.Struct):
    """Says where a message was and why it failed, and holds nothing of its content."""

    stream: str
    id: str
    size: int
    cause: str


def entries_of(reply: Any) -> list[Entry]:
    """Of XREAD and XREADGROUP."""
    return [Entry.of(stream.decode(), item) for stream, items in reply or () for item in items]


def append(site: Site, stream: str, message: object) -> list[Command]:
    """The expiry erases what is left in flight when a site is switched off."""
    return [("XADD", stream, "*", FIELD, encode(message)), ("PEXPIRE", stream, site.retention_ms)]


def dead_letter(site: Site, entry: Entry, cause: str) -> Command:
    letter = DeadLetter(entry.stream, entry.id.decode(), len(entry.data), cause[:200])
    return ("XADD", site.keys.dead, "MAXLEN", DEAD_LETTERS_KEPT, "*", FIELD, encode(letter))


class Inbox:
    """A leader's input. Its steps delete what they have used, so whatever is there is still to do."""

    def __init__(self, site: Site, streams: Sequence[str]) -> None:
        self._redis = site.redis
        self._read_up_to = dict.fromkeys(streams, b"0")

    def read(self) -> list[Entry]:
        cursors = self._read_up_to
        reply = self._redis("XREAD", "COUNT", 256, "BLOCK", BLOCK_MS, "STREAMS", *cursors, *cursors.values())
        entries = entries_of(reply)
        cursors.update((entry.stream, entry.id) for entry in entries)
        return entries
