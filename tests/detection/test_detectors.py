import numpy as np
import pytest

from benchmarks.detector_frames import EMPTY_CAMERAS, labelled_frames
from reidstream.detection import load_detector
from reidstream.errors import ReidstreamError
from reidstream.evaluation.average_precision import average_precision
from reidstream.inference.runtime import SHIPPED_MODELS
from reidstream.observations import Movement
from reidstream.video.pictures import decode_picture


@pytest.fixture(scope="module")
def shipped():
    return load_detector()


def test_the_motion_detector_takes_what_moves_for_a_person():
    movement = Movement(np.array([[1, 2, 9, 30]]))
    boxes, scores = load_detector("motion").detect(np.zeros((50, 50, 3), np.uint8), movement)
    assert boxes.tolist() == [[1, 2, 9, 30]]
    assert scores[0] > 0.5


@pytest.mark.parametrize("size", [(1, 1), (1920, 1080), (192, 384), (3000, 4)])
@pytest.mark.parametrize("grey", [0, 128, 255])
def test_a_blank_frame_of_any_shape_holds_nobody(shipped, size, grey):
    boxes, scores = shipped.detect(np.full((*size[::-1], 3), grey, np.uint8))
    assert (boxes.shape, scores.shape) == ((0, 4), (0,))


@pytest.mark.parametrize(("camera", "least"), [("street/stadtmitte", 80), ("wisenet-7/cam2", 78)])
def test_the_shipped_detector_finds_people_on_cameras_that_it_never_saw(shipped, site_data, camera, least):
    jpegs, movements, truths = zip(*labelled_frames(site_data, camera, 30), strict=True)
    found = list(map(shipped.detect, map(decode_picture, jpegs), movements))
    assert average_precision(truths, found) > least


@pytest.mark.parametrize("camera", EMPTY_CAMERAS)
def test_a_dark_empty_room_holds_nobody(shipped, site_data, camera):
    for jpeg, movement, _ in labelled_frames(site_data, camera, 20):
        assert shipped.detect(decode_picture(jpeg), movement)[1].max(initial=0) < 0.5


@pytest.mark.parametrize(
    ("name", "classes", "message"),
    [
        ("yolo", ["person"], "unknown detector 'yolo'"),
        ("absent.onnx", ["person"], "no such model file"),
        (str(SHIPPED_MODELS / "embedder.onnx"), ["person"], "not a detector"),
        ("default", ["car"], "no class 'car'.*detr-r50"),
        ("default", [], "classes is empty"),
    ],
)
def test_a_wrong_choice_is_named(name, classes, message):
    with pytest.raises(ReidstreamError, match=message):
        load_detector(name, classes=classes)


def test_detr_finds_people_and_other_classes(site_data):
    try:
        people, cars = (
            load_detector("detr-r50", classes=classes) for classes in (["person"], ["car", "truck"])
        )
    except ReidstreamError as error:
        if "Hugging Face hub" not in str(error):
            raise
        pytest.skip(str(error))
    jpegs, _, truths = zip(*labelled_frames(site_data, "street/pets", 3), strict=True)
    frames_rgb = [decode_picture(jpeg) for jpeg in jpegs]
    assert average_precision(truths, (people.detect(frame) for frame in frames_rgb)) > 70
    parked = [cars.detect(frame) for frame in frames_rgb]
    assert all(scores.max() > 0.5 for _, scores in parked)
    assert average_precision(truths, parked) == 0
