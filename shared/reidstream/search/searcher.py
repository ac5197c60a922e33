"""The one implementation of search. The index shortlists; what is returned is read afresh from Redis."""

from collections.abc import Callable
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

from reidstream.appearance import Embedder, load_embedder
from reidstream.bus.card import read_card
from reidstream.bus.gallery import read_visits
from reidstream.bus.people import read_entries, read_journeys
from reidstream.bus.site import Site
from reidstream.config import Settings
from reidstream.errors import NotFound, ReidstreamError
from reidstream.linking.records import TrackKey
from reidstream.scope import Scope
from reidstream.search.description import parse_description
from reidstream.search.mirror import Mirror, Replica
from reidstream.search.ranking import Query, Ranked, rank_by_description, rank_by_likeness
from reidstream.search.results import MAX_FILE_BYTES, Match, SearchResult

if TYPE_CHECKING:
    from reidstream.detection import Detector

MAX_MATCHES = 100


class Wanted(NamedTuple):
    scope: Scope
    limit: int
    rerank: bool


class Searcher:
    def __init__(self, site: Site, settings: Settings) -> None:
        self._site, self._settings = site, settings
        self.mirror = Mirror(site, settings.embedder)
        self._embedder: Embedder | None = None
        self._models_in_use = Lock()

    def by_file(self, data: bytes, subject: int | None, wanted: Wanted) -> SearchResult:
        from reidstream.search.subjects import Finder

        if len(data) > MAX_FILE_BYTES:
            raise ReidstreamError(f"a picture or clip may have {MAX_FILE_BYTES >> 20} MB.")
        with self._models_in_use:
            people = Finder(self._site_embedder(), lambda: self._detector).find(data)
        if subject is not None and not 1 <= subject <= len(people):
            raise ReidstreamError(
                f"there is no subject {subject} in this file. Choose from 1 to {len(people)}."
            )
        chosen = people[(subject or 1) - 1]
        result = self._by_likeness(Query(chosen.vector), wanted)
        result.subjects, result.subject = [one.subject for one in people], chosen.subject.number
        return result

    def by_track(self, track: TrackKey, wanted: Wanted) -> SearchResult:
        for visit in read_visits(self._site, [track]):
            if not visit.weights:
                raise ReidstreamError(
                    f"track {track[0]}:{track[1]} never showed its person clearly. Try another."
                )
            return self._by_likeness(Query.of_visit(visit), wanted)
        raise NotFound(f"site {self._site.name} has no track {track[0]}:{track[1]}.")

    def by_text(self, text: str, wanted: Wanted) -> SearchResult:
        description = parse_description(text)

        def rank(replica: Replica) -> list[Ranked]:
            if replica.head is None:
                raise ReidstreamError(
                    f"the embedder {replica.card.name} has no text head. Run `reidstream fit-text`, "
                    "then start again with that --embedder."
                )
            return rank_by_description(replica.index, description, wanted.scope, wanted.limit)

        result = self._answer(rank, wanted)
        result.understood = [term.text for term in description.terms]
        result.not_understood = description.not_understood
        return result

    def _by_likeness(self, query: Query, wanted: Wanted) -> SearchResult:
        return self._answer(
            lambda replica: rank_by_likeness(replica.index, replica.comparison, query, *wanted), wanted
        )

    def _answer(self, rank: Callable[[Replica], list[Ranked]], wanted: Wanted) -> SearchResult:
        if not 1 <= wanted.limit <= MAX_MATCHES:
            raise ReidstreamError(f"a search returns 1 to {MAX_MATCHES} people, not {wanted.limit}.")
        with self.mirror.current() as replica:
            ranking = {one.identity: one for one in (rank(replica) if replica else [])}
        result = SearchResult(False, [], [])
        for journey in read_journeys(self._site, read_entries(self._site, list(ranking))):
            ranked = ranking[journey.identity]
            for visit in journey.visits:
                if (visit.camera, visit.track) == ranked.track:
                    match = Match(journey.identity, round(ranked.probability, 4), visit, journey)
                    (result.matches if ranked.is_match else result.closest).append(match)
        result.found = bool(result.matches)
        return result

    def _site_embedder(self) -> Embedder:
        """Unless told otherwise, the site's own. A file is only ever opened on the user's word."""
        card, name, settings = read_card(self._site), self._settings.embedder, self._settings
        if card and name == "default" and not card.name.lower().endswith(".onnx"):
            name = card.name
        if self._embedder is None or (card and self._embedder.fingerprint != card.fingerprint):
            self._embedder = load_embedder(name, device=settings.device, threads=settings.threads)
        if card and self._embedder.fingerprint != card.fingerprint:
            raise ReidstreamError(
                f"site {self._site.name} holds vectors of {card.name} ({card.fingerprint[:12]}), "
                f"which cannot be searched with {self._embedder.name} ({self._embedder.fingerprint[:12]}). "
                "Give the site's own with --embedder."
            )
        return self._embedder

    @cached_property
    def _detector(self) -> "Detector":
        from reidstream.detection import load_detector

        settings = self._settings
        name = "default" if settings.detector == "motion" else settings.detector  # nothing moves in a picture
        classes = [kind.strip() for kind in settings.classes.split(",")]
        return load_detector(name, classes=classes, device=settings.device, threads=settings.threads)
