import numpy as np

from reidstream.tracking.likeness import Likeness


def test_a_camera_of_sitters_does_not_take_a_turn_of_the_head_for_a_stranger():
    likeness = Likeness.unknown()
    for _ in range(200):
        likeness.learn(np.array([[0.995, 0.4], [0.4, 0.995]]))
    turned, stranger = likeness.log_odds(np.array([0.88, 0.4]))
    assert turned > 0 > stranger
