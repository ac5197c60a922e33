import numpy as np
import pytest

from reidstream.video.timing import LiveClock, Timeline


def times(stamps_s):
    timeline = Timeline(0.1, max_gap_s=10)
    return [timeline.advance(stamp_s, 1) for stamp_s in stamps_s]


@pytest.mark.parametrize(
    "stamps_s",
    [
        [None] * 5,
        [7.0] * 5,
        [7.0, 7.1, None, 7.3, 7.4],
        [7.0, 7.1, 2.0, 2.1, 2.2],
        [7.0, 7.1, 9000.0, 7.3, 7.4],
        [7.0, 7.1, 7.1, 7.3, 7.4],
    ],
    ids=["missing", "stuck", "one missing", "backwards", "one wild", "one repeated"],
)
def test_bad_timestamps_still_give_even_times(stamps_s):
    assert times(stamps_s) == pytest.approx([0, 0.1, 0.2, 0.3, 0.4])


def captured(stream_s, arrivals_s):
    clock = LiveClock()
    found = np.array([clock.capture_time(*pair) for pair in zip(stream_s, arrivals_s, strict=True)])
    assert (np.diff(found) > 0).all()
    return found


def test_jitter_and_a_burst_after_a_stall_do_not_reach_capture_times():
    true_s = 1e9 + np.arange(1500) / 25
    arrivals_s = true_s + 0.05 + np.random.default_rng(0).exponential(0.03, len(true_s))
    arrivals_s[500:600] = arrivals_s[600]
    found = captured(true_s - 1e9, np.maximum.accumulate(arrivals_s))
    assert np.abs(found - true_s - 0.05)[50:].max() < 0.01


@pytest.mark.parametrize("pace", [0.99, 1.01])
def test_camera_clock_that_drifts_stays_tied_to_ours(pace):
    true_s = np.arange(0, 3600, 0.2)
    assert np.abs(captured(true_s * pace, true_s) - true_s).max() < 0.2


def test_opening_burst_is_not_stamped_in_the_future():
    stream_s = np.arange(100) / 25
    arrivals_s = np.maximum(stream_s, 2.0)
    assert (captured(stream_s, arrivals_s) < arrivals_s + 0.01).all()
