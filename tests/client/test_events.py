import asyncio
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest

from reidstream import ReidstreamError
from reidstream.client import FellBehind
from tests.galleries import Stage
from tests.sites import Redis


def test_a_follower_gets_what_comes_after_it_subscribed(stage):
    stage.emit("camera.online", "lobby")
    events = stage.client.events()
    later = stage.emit("track.started", "lobby", 1, count=3)
    assert list(islice(events, 3)) == later


def test_replay_starts_at_the_oldest_or_after_a_given_event(stage):
    sent = stage.emit("track.updated", "lobby", 1, count=250)
    assert list(stage.client.events(follow=False)) == sent
    assert list(stage.client.events(start=sent[119].id, follow=False)) == sent[120:]


@pytest.mark.parametrize(
    ("wanted", "tracks"),
    [
        ({"types": "identity.created"}, [10, 20, 30, 40]),
        ({"types": ["identity"], "cameras": "garden"}, [21, 30]),
        ({"types": ["track.*"]}, []),
        ({"identities": [1, 4], "cameras": ["lobby"]}, [10, 12, 40]),
    ],
)
def test_filters_combine(filled, wanted, tracks):
    assert [event.track for event in filled.client.events(follow=False, **wanted)] == tracks


def test_a_filter_by_identity_follows_the_person_through_a_merge(stage):
    stage.emit("track.updated", "lobby", 1, 2)
    merged = stage.emit("identity.merged", identity=2, retired=[5], remaining=[2])
    after = stage.emit("track.updated", "lobby", 1, 2)
    assert list(stage.client.events(follow=False, identities=[5])) == merged + after


@pytest.mark.parametrize(
    ("wrong", "hint"), [({"types": "track.begun"}, "Known"), ({"start": "x"}, "event id")]
)
def test_a_mistaken_subscription_is_refused_at_once(stage, wrong, hint):
    with pytest.raises(ReidstreamError, match=hint):
        stage.client.events(**wrong)


def test_a_group_is_given_again_only_the_event_that_it_had_in_hand(stage):
    sent = stage.emit("track.updated", "lobby", 1, count=5)
    assert list(islice(stage.client.events("door"), 3)) == sent[:3]
    assert list(stage.client.events("door", follow=False)) == sent[2:]
    assert list(stage.client.events("door", follow=False)) == []
    assert list(stage.client.events("door", start="0", follow=False)) == sent
    assert list(stage.client.events("another", follow=False)) == sent


def test_an_async_group_acknowledges_in_the_same_way(stage):
    sent = stage.emit("track.updated", "lobby", 1, count=5)

    async def take(most):
        taken = []
        async for event in stage.client.events("door", follow=False):
            taken.append(event)
            if len(taken) == most:
                break
        return taken

    assert [asyncio.run(take(most)) for most in (3, 9, 9)] == [sent[:3], sent[2:], []]


def test_idle_async_subscribers_do_not_hold_up_the_loop_and_can_be_cancelled(stage):
    async def first(events):
        return await anext(aiter(events))

    async def main():
        idle = [asyncio.create_task(first(stage.client.events(cameras="attic"))) for _ in range(12)]
        waiting = asyncio.create_task(first(stage.client.events(cameras="lobby")))
        sent = await asyncio.to_thread(stage.emit, "camera.online", "lobby")
        assert [await waiting] == sent
        assert all(task.cancel() for task in idle)

    asyncio.run(main())


def test_closing_ends_the_iteration_from_another_thread(stage):
    events = stage.client.events()
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(list, events)
        events.close()
        assert reading.result(30) == []


def test_a_group_that_fell_behind_retention_is_told_how_much_it_missed(stage):
    sent = stage.emit("track.updated", "lobby", 1, count=2)
    assert list(stage.client.events("slow", follow=False)) == sent
    sent = stage.emit("track.updated", "lobby", 1, count=7)
    stage.site.redis("XTRIM", stage.site.keys.events, "MAXLEN", 3)
    stage.site.redis("HSET", stage.site.keys.meta, "retention_ms", 0)
    with pytest.warns(FellBehind, match="4 events"):
        assert list(stage.client.events("slow", follow=False)) == sent[4:]


def test_the_holes_that_forget_leaves_are_no_gap(filled):
    first = next(filled.client.events(follow=False))
    filled.start_linker().client.forget(1)
    gaps = []
    events = list(filled.client.events(start=first.id, follow=False, on_gap=gaps.append))
    assert (gaps, [event.identity for event in events]) == ([], [2, 2, 3, 4, 1])


def test_a_follower_outlives_a_restart_of_redis(tmp_path):
    server = Redis(tmp_path, "--appendfsync", "always", persistent=True)
    stage = Stage(server.url, "default")
    events = stage.client.events("door")
    try:
        before = stage.emit("camera.online", "lobby")
        assert [next(events)] == before
        server.kill()
        with ThreadPoolExecutor(1) as pool:
            reading = pool.submit(next, events)
            server.start()
            after = Stage(server.url, "default").emit("camera.offline", "lobby")
            assert [reading.result(30)] == after
    finally:
        events.close()
        server.kill()
