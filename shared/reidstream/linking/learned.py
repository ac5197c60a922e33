"""The linker's state that belongs to no visit, as small named records."""

import json
from collections.abc import Iterator, Mapping
from typing import TypeVar

from reidstream.codec import decode, encode

T = TypeVar("T")

# Records under this prefix are averages of the stored vectors, and must not outlive them.
APPEARANCE = "appearance"
DAMPING = f"{APPEARANCE}:damping"


class Learned:
    """Reads what was saved, and collects what is to be saved. A record's name is a kind and some cameras."""

    def __init__(self, saved: Mapping[str, bytes]) -> None:
        self._saved = saved
        self._changed: dict[tuple[str, ...], object] = {}

    def read(self, kind: str, form: type[T]) -> Iterator[tuple[tuple[str, ...], T]]:
        """The cameras and the value of each saved record of a kind."""
        for name, record in sorted(self._saved.items()):
            if name.startswith(f"{kind}:["):
                yield tuple(json.loads(name.removeprefix(f"{kind}:"))), decode(record, form)

    def read_one(self, kind: str, form: type[T]) -> T | None:
        return dict(self.read(kind, form)).get(())

    def write(self, value: object, kind: str, *cameras: str) -> None:
        """None deletes. The value is encoded only when the changes are taken."""
        self._changed[kind, *cameras] = value

    def take_changes(self) -> dict[str, bytes | None]:
        changed, self._changed = self._changed, {}
        return {
            f"{kind}:{json.dumps(cameras)}": None if value is None else encode(value)
            for (kind, *cameras), value in changed.items()
        }
