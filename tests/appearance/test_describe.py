import cv2
import numpy as np

from reidstream.appearance import load_embedder
from reidstream.appearance.describe import crop, describe

FRAME = cv2.resize(np.random.default_rng(0).integers(0, 255, (90, 160, 3), np.uint8), (640, 360))
PERSON = (100, 100, 150, 230)


def qualities(*boxes, frame=FRAME, scores=None):
    scores = np.array(scores or [0.9] * len(boxes))
    vectors, found = describe(
        load_embedder("histogram"), frame, np.array(boxes, float).reshape(-1, 4), scores
    )
    assert (vectors.any(axis=1) == (found > 0)).all()
    return found.tolist()


def test_lone_whole_person_is_worth_most():
    whole, at_side, small = qualities(PERSON, (615, 100, 665, 230), (300, 100, 314, 135))
    assert whole > 0.9 > at_side > 0
    assert 0 < small < 0.5


def test_people_who_overlap_get_no_vector():
    assert qualities(PERSON, (115, 100, 165, 230)) == [0, 0]


def test_person_behind_a_much_nearer_one_gets_no_vector():
    far, near = qualities(PERSON, (90, 40, 230, 350))
    assert far == 0 < near


def test_faint_double_box_does_not_spoil_a_person():
    person, double = qualities(PERSON, (102, 100, 150, 200), scores=[0.9, 0.15])
    assert (person, double) == (qualities(PERSON)[0], 0)


def test_blur_lowers_the_quality_but_darkness_does_not():
    frame = FRAME.copy()
    frame[100:165] //= 4
    assert qualities(PERSON, frame=cv2.GaussianBlur(frame, (0, 0), 5))[0] < 0.5
    assert qualities(PERSON, frame=frame // 6)[0] > 0.9


def test_impossible_boxes_and_blank_pictures_get_no_vector():
    assert qualities((700, 0, 800, 200), (50, 200, 10, 20), (np.nan,) * 4) == [0, 0, 0]
    assert qualities(PERSON, frame=np.zeros_like(FRAME)) == [0]
    assert qualities() == []


def test_crop_is_clamped_to_the_frame():
    assert crop(FRAME, np.array([-20.0, 300, 40, 500])).shape == (60, 40, 3)
