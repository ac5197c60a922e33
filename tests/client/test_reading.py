import csv
from datetime import UTC, datetime

import numpy as np
import pytest

from reidstream import NotFound, ReidstreamError
from reidstream.client import Scope, listing
from reidstream.client.export import journeys_csv, visits_csv
from reidstream.client.listing import every
from tests.galleries import NOON, as_linker, visit_of


def test_a_journey_tells_where_when_and_why(filled):
    journey = filled.client.journey(1)
    assert (journey.route(), journey.cameras) == ("lobby > street > lobby", ["lobby", "street"])
    assert (journey.first_s, journey.last_s, journey.visit_count) == (NOON + 60, NOON + 110, 3)
    assert [visit.reason and visit.reason.previous_camera for visit in journey.visits] == [
        None,
        "lobby",
        "street",
    ]
    assert filled.client.thumbnail("street", 11).startswith(b"\xff\xd8")
    with pytest.raises(NotFound, match="no identity 9"):
        filled.client.journey(9)


@pytest.mark.parametrize(
    ("scope", "identities"),
    [
        (Scope.of("garden"), [2, 3]),
        (Scope.of(since=NOON + 150), [2, 3, 4]),
        (Scope.of(["street"], until=str(NOON + 100)), [1]),
        (Scope.of("street", datetime.fromtimestamp(NOON + 95, UTC)), [2]),
        (Scope.of(since="2027-01-02T13:03:30+01:00"), [4]),
        (Scope.of("attic"), []),
    ],
)
def test_people_are_listed_by_camera_and_time(filled, scope, identities):
    assert [person.identity for person in filled.client.identities(scope).items] == identities


@pytest.mark.parametrize("limit", [1, 2, 7, 500])
def test_pages_hold_everybody_once_even_when_times_tie(stage, limit, monkeypatch):
    monkeypatch.setattr(listing, "MOST_SCANNED", 1)
    visits = {
        n: [visit_of(n, camera, n, NOON + n % 3, np.ones((1, 4))) for camera in "abc"[: 1 + n % 3]]
        for n in range(1, 31)
    }
    with as_linker(stage.site) as (gallery, _):
        for identity, some in visits.items():
            gallery.save_identity(identity, some)
            for visit in some:
                gallery.save_visit(visit)
    client = stage.client
    for order in ("identity", "recent"):
        people = list(
            every(lambda after, order=order: client.identities(order=order, after=after, limit=limit))
        )
        assert sorted(person.identity for person in people) == list(visits)
    assert [person.last_s for person in people] == sorted((person.last_s for person in people), reverse=True)
    listed = every(lambda after: client.visits(Scope.of(["b", "c"]), after=after, limit=limit))
    assert [(one.camera, one.track) for one in listed] == [
        v.key for some in visits.values() for v in some[1:]
    ]


def test_a_page_goes_on_in_the_right_place_when_its_last_person_has_gone(filled):
    first = filled.client.identities(order="recent", limit=2)
    filled.start_linker().client.forget(3)
    second = filled.client.identities(order="recent", limit=2, after=first.next)
    assert ([one.identity for one in first.items + second.items], second.next) == ([4, 3, 2, 1], None)


def test_records_that_have_just_expired_are_passed_over(filled):
    keys = filled.site.keys
    filled.site.redis("DEL", keys.visit("lobby", 10), keys.visit("garden", 30), keys.identity(4))
    assert [(one.identity, one.visit_count) for one in filled.client.identities().items] == [(1, 2), (2, 2)]


@pytest.mark.parametrize("wrong", [{"after": "x"}, {"after": "nan_1"}, {"limit": 0}, {"limit": 10**6}])
def test_a_mistaken_page_is_refused(stage, wrong):
    with pytest.raises(ReidstreamError, match="page"):
        stage.client.identities(**wrong)


def test_a_time_that_cannot_be_read_is_refused():
    with pytest.raises(ReidstreamError, match="not a time"):
        Scope.of(since="yesterday")
    with pytest.raises(ReidstreamError, match="later than"):
        Scope.of(since="5m", until="1h")


def test_csv_keeps_a_users_text_as_text(filled):
    filled.start_linker().client.label(2, name="=1+1", note='said "hi",\nthen left; ünharmed')
    journeys = list(filled.client.all_journeys())
    row = list(csv.DictReader("".join(journeys_csv(journeys)).splitlines(True)))[1]
    assert (row["name"], row["note"]) == ("'=1+1", 'said "hi",\nthen left; ünharmed')
    assert (row["route"], row["first_seen"]) == ("street > garden", "2027-01-02T12:02:00.000+00:00")
    rows = csv.DictReader("".join(visits_csv(journeys, Scope.of("garden"))).splitlines())
    assert [(row["track"], row["previous_camera"]) for row in rows] == [("21", "street"), ("30", "")]
