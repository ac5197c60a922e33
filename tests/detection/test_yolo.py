"""Tiny ONNX files that answer as each family does, if their input is as that family expects."""

import numpy as np
import onnx
import pytest

from reidstream.detection import load_detector
from reidstream.errors import ReidstreamError

NAMES = {"names": "{0: 'person', 1: 'dog', 2: 'car'}"}
RED_FRAME = np.full((64, 128, 3), (255, 0, 0), np.uint8)
PERSON, CAR = [40, 8, 56, 40], [80, 24, 112, 40]  # in the frame, which is twice the size of the input


def model_file(folder, answer, metadata, first_value=1.0, channel=0):
    """Gives `answer` if the input's first pixel has `first_value` in `channel`, and zeros otherwise."""
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        detector (float[1, 3, 64, 64] images) => (float{list(answer.shape)} output)
        <int64[1] at = {{{channel * 64 * 64}}}, int64[1] flat = {{-1}}, float expected = {{{first_value}}}> {{
            values = Reshape(images, flat)
            value = Gather(values, at)
            right = Equal(value, expected)
            gate = Cast<to = 1>(right)
            output = Mul(answer, gate)
        }}""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(answer.astype(np.float32), "answer"))
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, folder / "model.onnx")
    return str(folder / "model.onnx")


def yolo11(folder):
    rows = np.array([[24, 12, 8, 16, 0.9, 0, 0], [48, 16, 16, 8, 0, 0, 0.8]])
    return model_file(folder, rows.T[None], NAMES | {"task": "detect"})


def yolo26(folder):
    rows = np.array([[20, 4, 28, 20, 0.9, 0], [40, 12, 56, 20, 0.8, 2]])
    return model_file(folder, rows[None], NAMES | {"task": "detect"})


def yolov5(folder):
    rows = np.array([[24, 12, 8, 16, 0.9, 1, 0, 0], [48, 16, 16, 8, 1, 0, 0, 0.8]])
    return model_file(folder, rows[None], NAMES)


def yolox(folder):
    rows = np.zeros((64 + 16 + 4, 85))
    rows[8 + 2, :6] = [1, 0.5, 0, np.log(2), 0.9, 1]
    rows[64 + 4 + 3, :8] = [0, 0, 0, np.log(0.5), 1, 0, 0, 0.8]
    return model_file(folder, rows[None], {}, first_value=255.0, channel=2)


def yolox_decoded(folder):
    rows = np.zeros((64 + 16 + 4, 85))
    rows[:, :4] = 32
    rows[10, :6] = [24, 12, 8, 16, 0.9, 1]
    rows[71, :8] = [48, 16, 16, 8, 1, 0, 0, 0.8]
    return model_file(folder, rows[None], {}, first_value=255.0, channel=2)


@pytest.mark.parametrize("family", [yolo11, yolo26, yolov5, yolox, yolox_decoded])
def test_each_family_gives_the_wanted_classes_in_the_frames_pixels(family, tmp_path):
    path = family(tmp_path)
    boxes, _ = load_detector(path).detect(RED_FRAME)
    assert boxes == pytest.approx(np.array([PERSON]))
    boxes, scores = load_detector(path, classes=["Car", "person"]).detect(RED_FRAME)
    assert boxes == pytest.approx(np.array([PERSON, CAR]))
    assert scores.tolist() == pytest.approx([0.9, 0.8])


def test_an_unknown_class_is_refused_with_those_that_exist(tmp_path):
    with pytest.raises(ReidstreamError, match=r"no class 'lorry'.*person, dog, car"):
        load_detector(yolo11(tmp_path), classes=["lorry"])


@pytest.mark.parametrize(
    ("shape", "metadata"), [((1, 512), {}), ((1, 10, 85), {}), ((1, 39, 84), NAMES | {"task": "segment"})]
)
def test_a_model_of_another_kind_is_refused(shape, metadata, tmp_path):
    with pytest.raises(ReidstreamError, match=r"model\.onnx: not a"):
        load_detector(model_file(tmp_path, np.zeros(shape), metadata))
