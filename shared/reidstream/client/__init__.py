"""What programs import: one client for a site's events, its gallery and its operation."""

from collections.abc import Callable, Iterable
from typing import Self

from reidstream.bus import commands
from reidstream.bus.cameras import read_cameras, remove_camera
from reidstream.bus.commands import Order
from reidstream.bus.status import SiteStatus, read_status
from reidstream.bus.subscription import last_event_id
from reidstream.client.reading import GalleryReader
from reidstream.client.subscribing import EventFilter, Events, FellBehind, warn_of_gap
from reidstream.codec import encode
from reidstream.config import Settings
from reidstream.errors import ReidstreamError
from reidstream.events import Event
from reidstream.scope import Scope

__all__ = ["Client", "Event", "FellBehind", "Scope"]


class Client(GalleryReader):
    """Safe to share between threads. It connects on first use.

    `embedder` is needed only to search by picture on a site that uses a model file.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        site: str = "default",
        frames_url: str | None = None,
        password: str | None = None,
        embedder: str = "default",
    ) -> None:
        super().__init__(
            Settings(
                site=site, redis=url, frames_redis=frames_url, redis_password=password, embedder=embedder
            )
        )

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        client = cls.__new__(cls)
        GalleryReader.__init__(client, settings)
        return client

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def events(
        self,
        group: str | None = None,
        *,
        start: str | None = None,
        follow: bool = True,
        types: Iterable[str] | str = (),
        cameras: Iterable[str] | str = (),
        identities: Iterable[int] = (),
        on_gap: Callable[[int], None] = warn_of_gap,
    ) -> Events:
        """For `for` and `async for`. A `group` keeps its place between runs; its members share the events.

        `start` is an event's id to go on after, "0" for the oldest, or "now". `on_gap` is told how many
        events expired unread.
        """
        return Events(self._site, group, start, follow, EventFilter(types, cameras, identities), on_gap)

    def last_event_id(self) -> str:
        """A `start` that misses nothing from now on."""
        return last_event_id(self._site)

    def status(self) -> SiteStatus:
        return read_status(self._site)

    def merge(self, *identities: int) -> list[Event]:
        """These are one person."""
        return self._send(Order(action="merge", identities=list(identities)))

    def split(self, identity: int, tracks: Iterable[tuple[str, int]]) -> list[Event]:
        """These tracks, each (camera, track), are somebody else."""
        return self._send(Order(action="split", identities=[identity], tracks=list(tracks)))

    def label(self, identity: int, *, name: str | None = None, note: str | None = None) -> None:
        """None leaves a label as it is, and "" clears it."""
        order = Order(action="label", identities=[identity])
        if name is not None:
            order.labels["name"] = name
        if note is not None:
            order.labels["note"] = note
        self._send(order)

    def forget(self, identity: int) -> list[Event]:
        """Returns once the person is gone from Redis and from its append-only file."""
        site = self._site
        events = self._send(Order(action="forget", identities=[identity]))
        site.frames_redis.batch(("DEL", site.keys.preview(camera)) for camera in read_cameras(site))
        site.redis.rewrite_log(wait=True)
        if self._searcher:
            self._searcher.mirror.refresh()
        return events

    def remove_camera(self, name: str) -> None:
        """For a camera whose decoder has stopped for good."""
        remove_camera(self._site, name)

    def _send(self, order: Order) -> list[Event]:
        try:
            encode(order)
        except (UnicodeEncodeError, OverflowError):
            raise ReidstreamError(
                f"cannot {order.action}: a text is not Unicode, or a number is too large."
            ) from None
        return commands.send(self._site, order)
