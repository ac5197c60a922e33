import numpy as np
import pytest

from reidstream.evaluation.average_precision import Truth, average_precision

FIRST, SECOND, ELSEWHERE = [0, 0, 10, 30], [50, 0, 60, 30], [100, 0, 110, 30]


def score(truth, *boxes):
    return average_precision([truth], [(np.array(boxes).reshape(-1, 4), -np.arange(len(boxes)))])


@pytest.mark.parametrize(
    ("boxes", "expected"),
    [
        ([FIRST, SECOND], 100),
        ([FIRST, SECOND, ELSEWHERE], 100),
        ([FIRST], 50),
        ([ELSEWHERE, FIRST, SECOND], 66.67),
        ([FIRST, FIRST, SECOND], 83.33),
        ([[0, 0, 10, 14], SECOND], 25),
        ([], 0),
    ],
)
def test_misses_and_confident_mistakes_cost(boxes, expected):
    assert score(Truth(np.array([FIRST, SECOND])), *boxes) == pytest.approx(expected, abs=0.01)


def test_a_box_on_an_ignored_person_is_no_mistake():
    assert score(Truth(np.array([FIRST]), np.array([SECOND])), SECOND, FIRST) == 100
