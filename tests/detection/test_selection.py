import numpy as np
import pytest

from reidstream.detection.grid import fit_to_budget
from reidstream.detection.selection import select


def test_guesses_at_one_person_become_one_box_and_a_neighbour_keeps_theirs():
    guesses = np.array([[10, 10, 50, 110], [11, 10, 51, 112], [35, 10, 75, 110]], float)
    boxes, scores = select(guesses, np.array([0.6, 0.9, 0.7]), (200, 200))
    assert scores.tolist() == pytest.approx([0.9, 0.7])
    assert boxes == pytest.approx(guesses[1:], abs=1)


def test_boxes_end_at_the_frame_and_unlikely_or_outside_ones_are_dropped():
    guesses = np.array([[-20, 50, 40, 300], [100, 10, 140, 90], [220, 10, 260, 90]], float)
    boxes, _ = select(guesses, np.array([0.8, 0.05, 0.9]), (200, 100))
    assert boxes.tolist() == [[0, 50, 40, 100]]


def test_no_guess_gives_empty_arrays_of_the_usual_shapes():
    boxes, scores = select(np.ones((5, 4)), np.zeros(5), (200, 100))
    assert (boxes.shape, scores.shape) == ((0, 4), (0,))


@pytest.mark.parametrize("size", [(1920, 1080), (192, 384), (640, 480), (1, 1), (4000, 2), (3, 3000)])
def test_a_frame_of_any_shape_costs_about_the_same(size):
    height, width, _ = fit_to_budget(np.zeros((*size[::-1], 3), np.uint8), 100_000).shape
    assert height % 32 == width % 32 == 0
    assert 80_000 < height * width < 115_000


def test_a_box_that_lies_much_on_a_better_one_may_only_continue_a_track():
    _, scores = select(
        np.array([[10, 10, 50, 110], [10, 10, 50, 70]], float), np.array([0.8, 0.7]), (200, 200)
    )
    assert scores[0] == pytest.approx(0.8)
    assert 0.1 < scores[1] < 0.5
