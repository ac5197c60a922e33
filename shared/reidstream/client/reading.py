"""The half of the client that asks the gallery."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import msgspec

from reidstream.bus.gallery import read_learned
from reidstream.bus.people import read_entries, read_journeys, read_preview, read_thumbnail, read_views
from reidstream.bus.site import Site
from reidstream.client.listing import Order, every, journey_page, visit_page
from reidstream.config import Settings
from reidstream.errors import NotFound, ReidstreamError
from reidstream.linking.records import HandOver, TrackKey
from reidstream.people import Journey, Page, Person, Preview, View, VisitSummary
from reidstream.scope import Scope
from reidstream.search.results import MAX_FILE_BYTES, SearchResult

if TYPE_CHECKING:
    from reidstream.search.searcher import Searcher

EVERYWHERE = Scope()


class GalleryReader:
    def __init__(self, settings: Settings) -> None:
        self._site, self._settings = Site(settings), settings
        self._searcher: Searcher | None = None
        self._starting = Lock()

    def close(self) -> None:
        if searcher := self._searcher:
            self._searcher = None
            searcher.mirror.close()
        self._site.close()

    def identities(
        self,
        scope: Scope = EVERYWHERE,
        *,
        label: str = "",
        order: Order = "identity",
        after: str | None = None,
        limit: int = 50,
    ) -> Page[Person]:
        """A page of the people with a visit in the scope, and with `label` within their name or note.

        The order `recent` puts the latest seen first.
        """
        page = journey_page(self._site, scope, order, after, limit, label=label, brief=True)
        return Page(msgspec.convert(page.items, list[Person], from_attributes=True), page.next)

    def journeys(
        self,
        scope: Scope = EVERYWHERE,
        *,
        order: Order = "identity",
        after: str | None = None,
        limit: int = 50,
    ) -> Page[Journey]:
        """A page of the people with a visit in the scope, each with all their visits."""
        return journey_page(self._site, scope, order, after, limit)

    def all_journeys(self, scope: Scope = EVERYWHERE, identities: Iterable[int] = ()) -> Iterator[Journey]:
        """Every page of them, or those of just these identities."""
        if chosen := [self.journey(identity) for identity in identities]:
            return (journey for journey in chosen if scope.among(journey.visits))
        return every(lambda after: self.journeys(scope, after=after, limit=200))

    def visits(
        self, scope: Scope = EVERYWHERE, *, after: str | None = None, limit: int = 50
    ) -> Page[VisitSummary]:
        """A page of the visits in the scope, by identity and then by time."""
        return visit_page(self._site, scope, after, limit)

    def journey(self, identity: int) -> Journey:
        for journey in read_journeys(self._site, read_entries(self._site, [identity])):
            return journey
        raise NotFound(f"site {self._site.name} has no identity {identity}.")

    def thumbnail(self, camera: str, track: int) -> bytes:
        """A visit's small JPEG."""
        if jpeg := read_thumbnail(self._site, (camera, track)):
            return jpeg
        raise NotFound(f"site {self._site.name} has no picture of track {camera}:{track}.")

    def views(self) -> list[View]:
        """Who is in view of each camera that is online."""
        return read_views(self._site)

    def preview(self, camera: str) -> Preview | None:
        """The camera's latest frame in which something moved, if that was lately."""
        return read_preview(self._site, camera)

    def links(self) -> list[HandOver]:
        """The hand-overs between cameras that the site has learned."""
        from reidstream.linking.routes import hand_overs

        return hand_overs(read_learned(self._site))

    def search(
        self,
        file: bytes | str | os.PathLike[str] | None = None,
        *,
        text: str | None = None,
        track: TrackKey | None = None,
        subject: int | None = None,
        scope: Scope = EVERYWHERE,
        limit: int = 10,
        rerank: bool = False,
    ) -> SearchResult:
        """By one of: a picture or a clip, a description of clothing, or a (camera, track).

        `subject` chooses among the people in a file; by default it is the most prominent.
        """
        from reidstream.search.searcher import Wanted

        wanted = Wanted(scope, limit, rerank)
        match file, text, track:
            case None, str(), None:
                return self._search().by_text(text, wanted)
            case None, None, (camera, number):
                return self._search().by_track((camera, number), wanted)
            case _, None, None if file is not None:
                return self._search().by_file(
                    file if isinstance(file, bytes) else _read(file), subject, wanted
                )
        raise ReidstreamError("search by exactly one of a picture or clip, a text and a track.")

    def prepare_search(self) -> None:
        """Build the index now, which the first search would otherwise wait for."""
        self._search().mirror.refresh()

    def _search(self) -> "Searcher":
        from reidstream.search.searcher import Searcher

        with self._starting:
            self._searcher = self._searcher or Searcher(self._site, self._settings)
            return self._searcher


def _read(path: str | os.PathLike[str]) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ReidstreamError(f"{path}: cannot read it ({error.strerror}).") from None
