import msgspec
import numpy as np
import pytest

from reidstream.arrays import unit_length
from reidstream.errors import ReidstreamError
from reidstream.linking.calibration import Calibration, fit_calibration
from reidstream.linking.comparison import Comparison


def shots(people, nuisance, seed=0):
    """Two shots from each of two cameras. The first four values vary with the shot, not with the person."""
    random = np.random.default_rng(seed)
    persons, cameras = np.repeat(np.arange(people), 4), np.tile([0, 0, 1, 1], people)
    noise = random.standard_normal((len(persons), 32)) * np.r_[[nuisance] * 4, [0.7] * 28]
    vectors = random.standard_normal((people, 32))[persons] + noise + 2 + 0.3 * cameras[:, None]
    return unit_length(vectors).astype(np.float32), persons, cameras


def test_a_metric_is_learned_where_it_helps_and_serves_other_people():
    calibration = fit_calibration(*shots(150, nuisance=4))
    vectors, _, _ = shots(100, nuisance=4, seed=1)
    rank_one = []
    for each in (calibration, msgspec.structs.replace(calibration, projection=None)):
        points = Comparison(each, {}).centre(vectors, None)
        rank_one.append(np.mean((points[0::4] @ points[2::4].T).argmax(1) == np.arange(100)))
    assert rank_one[0] > 0.8 > 0.4 > rank_one[1]


@pytest.mark.parametrize(("people", "nuisance"), [(150, 0.7), (20, 4)])
def test_no_metric_is_learned_where_it_is_useless_or_people_are_few(people, nuisance):
    assert fit_calibration(*shots(people, nuisance)).projection is None


def test_odds_rise_with_likeness_from_against_to_for():
    calibration = fit_calibration(*shots(60, nuisance=0.7))
    odds = Comparison(calibration, {}).log_odds(np.linspace(-1, 1, 41))
    assert (np.diff(odds) >= 0).all() and odds[20] < -2 and odds[-5] > 4


def test_it_survives_json_and_the_first_format_still_opens():
    calibration = fit_calibration(*shots(150, nuisance=4))
    assert msgspec.json.decode(msgspec.json.encode(calibration), type=Calibration) == calibration
    first = b'{"mean": [0, 0], "same_mean": 0.5, "same_deviation": 0.1, "different_deviation": 0.1}'
    assert Comparison(msgspec.json.decode(first, type=Calibration), {}).log_odds(np.array([0.6])) > 0


def test_people_seen_by_one_camera_only_are_refused():
    vectors, persons, cameras = shots(10, nuisance=1)
    with pytest.raises(ReidstreamError, match="two cameras"):
        fit_calibration(vectors, persons, 0 * cameras)
