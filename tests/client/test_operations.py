import pytest

from reidstream import NotFound, ReidstreamError, Unavailable
from reidstream.bus.gallery import read_visits
from tests.galleries import CAST


@pytest.fixture
def client(filled):
    return filled.start_linker().client


def test_a_merge_makes_one_journey_and_keeps_the_name(client):
    client.label(3, name="Courier", note="at the gate")
    (event,) = client.merge(3, 2)
    assert (event.type, event.retired, event.remaining) == ("identity.merged", [3], [2])
    assert list(client.events(follow=False))[-1] == event
    journey = client.journey(2)
    assert (journey.visit_count, journey.name, journey.note) == (3, "Courier", "at the gate")
    assert [person.identity for person in client.identities().items] == [1, 2, 4]


def test_a_split_gives_the_tracks_a_new_identity(client):
    event, *moves = client.split(1, [("street", 11)])
    assert (event.type, event.remaining) == ("identity.split", [1, 5])
    assert [(move.type, move.track, move.identity) for move in moves] == [("identity.revised", 11, 5)]
    assert [client.journey(identity).cameras for identity in (1, 5)] == [["lobby"], ["street"]]


def test_a_label_is_changed_or_cleared_without_touching_the_other(client):
    client.label(1, name="Guard", note="night shift")
    client.label(1, name="")
    assert (client.journey(1).name, client.journey(1).note) == ("", "night shift")
    assert [person.identity for person in client.identities(label="NIGHT").items] == [1]


def test_a_forgotten_person_is_in_no_answer_and_no_file(filled, client, shared_redis):
    filled.client.label(2, name="Name to be forgotten")
    (visit,) = read_visits(filled.site, [("garden", 21)])
    assert client.search(track=visit.key).found
    assert [event.type for event in client.forget(2)] == ["identity.forgotten"]
    assert [event.type for event in client.events(follow=False, identities=[2])] == ["identity.forgotten"]
    for ask in (lambda: client.thumbnail(*visit.key), lambda: client.search(track=visit.key)):
        with pytest.raises(NotFound):
            ask()
    stored = b"".join(path.read_bytes() for path in shared_redis.folder.rglob("*.aof"))
    assert b"lobby" in stored
    assert b"Name to be forgotten" not in stored


@pytest.mark.parametrize(
    ("order", "hint"),
    [
        (lambda client: client.merge(1), "two different"),
        (lambda client: client.merge(1, 99), "no identity 99"),
        (lambda client: client.split(1, [("garden", 30)]), "no track garden:30"),
        (lambda client: client.split(3, [("garden", 30)]), "not all"),
        (lambda client: client.forget(0), "cannot forget"),
        (lambda client: client.forget(10**30), "cannot forget"),
        (lambda client: client.label(1, note="x" * 5000), "cannot label"),
    ],
)
def test_a_mistaken_order_is_refused_and_changes_nothing(client, order, hint):
    with pytest.raises(ReidstreamError, match=hint):
        order(client)
    assert [one.visit_count for one in client.identities().items] == [len(row[2]) for row in CAST.values()]


def test_an_order_needs_a_linker(filled):
    with pytest.raises(Unavailable, match="no linker"):
        filled.client.forget(1)
