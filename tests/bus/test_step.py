import random

import pytest

from reidstream import Unavailable
from reidstream.bus.server import Refused
from reidstream.bus.step import Deposed, Step
from reidstream.bus.workers import Worker


def leader(site):
    worker = Worker(site, "tracker")
    assert worker.acquire(site.keys.lease("tracker"))
    return worker


def test_a_lease_has_one_holder_until_it_is_released(site):
    first, second, lease = leader(site), Worker(site, "tracker"), site.keys.lease("tracker")
    assert not second.acquire(lease)
    second.release(lease)
    assert not second.acquire(lease)
    first.release(lease)
    assert second.acquire(lease)


def test_a_deposed_leader_writes_nothing(site, redis):
    step = Step(leader(site))
    redis("DEL", site.keys.lease("tracker"))
    leader(site)
    step.write("SET", "result", "stale")
    with pytest.raises(Deposed):
        step.commit()
    assert not redis("EXISTS", "result")


def test_a_leader_whose_steps_were_lost_must_start_again(site, redis):
    step = Step(leader(site))
    for _ in range(2):
        step.write("INCR", "count")
        step.commit()
    redis("SET", site.keys.step("tracker"), 1)
    step.write("INCR", "count")
    with pytest.raises(Deposed):
        step.commit()


@pytest.mark.parametrize("doomed", [("HSET", "text", "a", "b"), ("XADD", "stream", "5-0", "m", "")])
def test_a_step_that_cannot_finish_does_not_begin(site, redis, doomed):
    redis("SET", "text", "")
    redis("XADD", "stream", "9-0", "m", "")
    step = Step(leader(site))
    step.write("SET", "first", "")
    step.write(*doomed)
    with pytest.raises(Refused):
        step.commit()
    assert not redis("EXISTS", "first", site.keys.step("tracker"))


def test_steps_count_once_whichever_requests_and_replies_are_lost(site, redis, monkeypatch):
    step, chance, send = Step(leader(site)), random.Random(0), site.redis.script

    def lossy(*arguments):
        if chance.random() < 0.3:
            raise Unavailable("the request was lost")
        reply = send(*arguments)
        if chance.random() < 0.3:
            raise Unavailable("the reply was lost")
        return reply

    monkeypatch.setattr(site.redis, "script", lossy)
    written = [chance.randbytes(chance.randrange(300)) for _ in range(100)]
    for value in written:
        step.write("RPUSH", "values", value)
        while True:
            try:
                step.commit()
                break
            except Unavailable:
                pass
    assert redis("LRANGE", "values", 0, -1) == written
