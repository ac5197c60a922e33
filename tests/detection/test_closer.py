import numpy as np

from reidstream.detection.closer import believed, choose_window

SIZE = (960, 540)
FAR, NEAR = (500, 100, 520, 160), (100, 100, 200, 400)


def boxes(*rows):
    return np.array(rows, float).reshape(-1, 4)


def window(found, scores, changed, size=SIZE):
    chosen = choose_window(boxes(*found), np.array(scores), boxes(*changed), size)
    return None if chosen is None else chosen.tolist()


def test_a_faint_far_box_gets_a_closer_look_only_if_it_moves():
    assert window([NEAR, FAR], [0.9, 0.2], [NEAR, FAR]) == [402, 22, 618, 238]
    assert window([NEAR, FAR], [0.9, 0.2], [NEAR]) is None


def test_a_small_change_gets_a_closer_look_unless_a_sure_box_explains_it():
    assert window([], [], [FAR]) == [402, 22, 618, 238]
    assert window([FAR], [0.9], [FAR]) is None
    assert window([], [], [NEAR]) is None


def test_the_window_stays_in_the_frame():
    assert window([], [], [(940, 480, 960, 540)]) == [744, 324, 960, 540]
    assert window([], [], [(0, 0, 2, 4)], size=(3000, 4)) is None


def test_a_close_box_is_believed_if_it_moves_and_only_the_frame_cuts_it():
    whole, still, cut, at_the_top = FAR, (560, 100, 580, 160), (402, 100, 420, 160), (500, 0, 520, 60)
    found, changed = boxes(whole, still, cut, at_the_top), boxes(whole, cut, at_the_top)
    assert believed(found, np.array([402, 0, 618, 216]), changed, SIZE).tolist() == [True, False, False, True]
