"""Events for a program: filtered, acknowledged by asking for the next, and resumed after an outage."""

import asyncio
import warnings
from collections.abc import AsyncGenerator, Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from functools import partial
from threading import Event as Flag

from reidstream.bus.server import Stopped, persist
from reidstream.bus.site import Site
from reidstream.bus.subscription import Subscription
from reidstream.errors import ReidstreamError
from reidstream.events import EVENT_TYPES, Event


class FellBehind(UserWarning):
    """Events expired before this subscriber read them."""


def warn_of_gap(missed: int) -> None:
    warnings.warn(f"{missed} events expired before they were read.", FellBehind, stacklevel=2)


class EventFilter:
    """An empty list lets all through. A type may be a whole family, such as `identity`."""

    def __init__(
        self, types: Iterable[str] | str, cameras: Iterable[str] | str, identities: Iterable[int]
    ) -> None:
        self._types: set[str] = set()
        for name in [types] if isinstance(types, str) else types:
            family = {kind for kind in EVENT_TYPES if name.removesuffix(".*") in (kind, kind.split(".")[0])}
            if not family:
                raise ReidstreamError(f"there is no event type {name}. Known: {', '.join(EVENT_TYPES)}.")
            self._types |= family
        self._cameras = {cameras} if isinstance(cameras, str) else set(cameras)
        self._identities = set(identities)

    def __call__(self, event: Event) -> bool:
        if self._identities:
            if event.type == "identity.merged" and self._identities.intersection(event.retired or ()):
                self._identities.update(event.remaining or ())  # follow the person to their new id
            named = {
                event.identity,
                event.previous_identity,
                *(event.retired or ()),
                *(event.remaining or ()),
            }
            if self._identities.isdisjoint(named):
                return False
        return (not self._types or event.type in self._types) and (
            not self._cameras or event.camera in self._cameras
        )


class Events:
    """Iterate with `for` or `async for`. Its place in the stream is taken when it is made."""

    def __init__(
        self,
        site: Site,
        group: str | None,
        start: str | None,
        follow: bool,
        wanted: EventFilter,
        on_gap: Callable[[int], None],
    ) -> None:
        if group is None and start is None:
            start = "now" if follow else "0"
        self._subscription = Subscription(site, group, start, on_gap)
        self._durable, self._follow, self._wanted = group is not None, follow, wanted
        self._closed = Flag()
        self._iterator = self._iterate()

    def __iter__(self) -> "Events":
        return self

    def __next__(self) -> Event:
        return next(self._iterator)

    async def __aiter__(self) -> AsyncGenerator[Event]:
        async with aclosing(self.batches(most=1 if self._durable else None)) as batches:
            async for batch in batches:
                for event in batch:
                    if self._closed.is_set():
                        return
                    yield event

    async def batches(self, most: int | None = None) -> AsyncGenerator[list[Event]]:
        """The events that are ready, several at a time. Asking for the next batch acknowledges one."""
        # A thread of its own: in the loop's shared pool, a few idle subscribers would hold up the rest.
        thread = ThreadPoolExecutor(1, "subscriber")
        run = partial(asyncio.get_running_loop().run_in_executor, thread)
        try:
            while ready := await run(self._next_batch):
                for first in range(0, len(ready), most or len(ready)):
                    batch = ready[first : first + (most or len(ready))]
                    if wanted := list(filter(self._wanted, batch)):
                        yield wanted
                    for event in batch if self._durable else ():
                        await run(self._acknowledge, event)
        except Stopped:
            pass
        finally:
            self.close()
            thread.shutdown(wait=False)

    def close(self) -> None:
        """End the iteration, from any thread. The event in hand stays unacknowledged."""
        self._closed.set()

    def _iterate(self) -> Generator[Event]:
        try:
            while batch := self._next_batch():
                for event in batch:
                    if self._wanted(event):
                        yield event
                    self._acknowledge(event)
        except Stopped:
            pass

    def _next_batch(self) -> list[Event]:
        if not self._follow:
            return self._subscription.poll(wait=False)
        while not self._closed.is_set():
            if batch := persist(self._closed, lambda: self._subscription.poll(wait=True)):
                return batch
        return []

    def _acknowledge(self, event: Event) -> None:
        if self._closed.is_set():
            raise Stopped
        persist(self._closed, lambda: self._subscription.acknowledge(event.id))
