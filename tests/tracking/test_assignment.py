import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from reidstream.tracking.assignment import Assignment


def test_the_pairs_gain_as_much_as_scipys():
    random = np.random.default_rng(0)
    for _ in range(300):
        gains = random.normal(random.uniform(-2, 2), 1, random.integers(1, 9, 2))
        assignment, offered = Assignment(*gains.shape), gains.clip(min=0)
        assignment.match(gains)
        best = offered[linear_sum_assignment(offered, maximize=True)].sum()
        assert gains[assignment.pairs()].sum() == pytest.approx(best)


@pytest.mark.parametrize("gain", [np.nan, np.inf])
def test_a_gain_that_is_not_a_number_is_refused(gain):
    with pytest.raises(ValueError, match="finite"):
        Assignment(2, 2).match(np.array([[1, gain], [2, 1]]))
