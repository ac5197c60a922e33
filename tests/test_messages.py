import msgpack
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reidstream.bus.streams import MAX_MESSAGE_BYTES, Entry, Unreadable
from reidstream.codec import encode
from reidstream.messages import Position, Result, Stamp
from reidstream.observations import Detections
from reidstream.ordering import Reorder

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def result(camera="lobby", count=2):
    random = np.random.default_rng(count)
    arrays = (random.random(shape, np.float32) for shape in ((count, 4), count, (count, 8), count))
    stamp = Stamp(camera, 1, 7, False, 1.8e9, 31, (640, 360))
    return Result(stamp=stamp, kind="seen", detections=Detections(*arrays), thumbnails={0: b"\xff\xd8"})


def read(data):
    return Entry("stream", b"1-0", data).message(Result)


@seeded
@given(st.text(), st.integers(0, 40))
def test_a_message_survives_the_wire(camera, count):
    sent = result(camera, count)
    received = read(encode(sent))
    assert received.stamp == sent.stamp
    np.testing.assert_array_equal(received.detections.vectors, sent.detections.vectors)


def test_plain_msgpack_reads_a_message():
    plain = msgpack.unpackb(encode(result()), strict_map_key=False)
    boxes = plain["detections"]["boxes_xyxy"]
    assert (plain["version"], boxes["dtype"], boxes["shape"]) == (1, "<f4", [2, 4])
    assert boxes["data"] == result().detections.boxes_xyxy.astype("<f4").tobytes()


@seeded
@given(st.data())
def test_damaged_bytes_are_refused_or_still_well_formed(data):
    damaged = bytearray(encode(result()))
    for _ in range(data.draw(st.integers(1, 4))):
        damaged[data.draw(st.integers(0, len(damaged) - 1))] = data.draw(st.integers(0, 255))
    try:
        found = read(bytes(damaged)).detections
    except Unreadable:
        return
    assert found is None or len(found.boxes_xyxy) == len(found.scores) == len(found.vectors)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda plain: plain.update(version=2), "version"),
        (lambda plain: plain["stamp"].update(time_s=float("nan")), "not finite"),
        (lambda plain: plain["detections"]["boxes_xyxy"].update(shape=[4, 2]), "disagree"),
        (lambda plain: plain["detections"]["scores"].update(dtype="O"), "scores"),
        (lambda plain: plain.update(padding=bytes(MAX_MESSAGE_BYTES)), "larger than"),
    ],
)
def test_a_bad_message_is_refused_with_its_cause(change, cause):
    plain = msgpack.unpackb(encode(result()), strict_map_key=False)
    change(plain)
    with pytest.raises(Unreadable, match=cause):
        read(msgpack.packb(plain))


@seeded
@given(st.permutations([*range(1, 20), *range(1, 20, 3)]), st.integers(0, 19))
def test_any_arrival_order_with_repeats_comes_out_in_order_once(arrivals, done):
    order, used, discarded = Reorder(Position(1, done)), [], []
    for seq in arrivals:
        discarded += order.add(Position(1, seq), seq)
        used += order.ready()
    assert used == list(range(done + 1, 20))
    assert sorted(used + discarded) == sorted(arrivals)


def test_a_new_epoch_overtakes_a_gap_in_the_old_one():
    order = Reorder(Position(1, 4))
    assert order.add(Position(1, 6), "stuck") == []
    assert order.add(Position(2, 1), "new") == ["stuck"]
    assert order.add(Position(1, 5), "late") == ["late"]
    assert list(order.ready()) == ["new"]
