import numpy as np
import pytest

from reidstream.appearance import load_embedder
from reidstream.appearance.crops import resize_crop
from reidstream.arrays import unit_length
from reidstream.errors import ReidstreamError
from tests.crops import striped_person, write_channel_means

ORANGE = np.full((50, 20, 3), (255, 128, 0), np.uint8)


def foreign(tmp_path, *arguments, **options):
    return load_embedder(str(write_channel_means(tmp_path / "theirs.onnx", *arguments, **options)))


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        (("N", 3, 32, 16), (2, 3)),
        ((2, 3, 32, 16), (2, 3)),
        (("N", 3, "H", "W"), (2, 3)),
        ((1, 32, 16, 3), (1, 2)),
    ],
)
def test_somebody_elses_model_gets_imagenet_rgb_in_its_own_layout(tmp_path, shape, axes):
    embedder = foreign(tmp_path, shape, axes)
    expected = unit_length((np.array([1, 128 / 255, 0]) - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225))
    assert embedder.embed([ORANGE] * 3) == pytest.approx(np.tile(expected, (3, 1)), abs=1e-4)
    assert (embedder.dimension, embedder.calibration) == (3, None)


def test_metadata_sets_the_scaling(tmp_path):
    embedder = foreign(tmp_path, metadata={"mean": "[0, 0, 0]", "deviation": "[1, 1, 1]"})
    assert embedder.embed([ORANGE])[0] == pytest.approx(unit_length(np.array([255, 128, 0.0])), abs=1e-4)


def test_sliver_gets_no_vector(tmp_path):
    vectors = foreign(tmp_path).embed([ORANGE[:, :1], ORANGE, ORANGE[:0]])
    assert vectors.any(axis=1).tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"shape": (1, 1, 32, 16)}, "an embedder takes"),
        ({"axes": (3,)}, "one vector per crop"),
        ({"metadata": {"mean": "grey"}}, "bad metadata"),
        ({"metadata": {"calibration": "{}"}}, "bad metadata"),
    ],
)
def test_model_that_is_no_embedder_is_refused(tmp_path, options, complaint):
    with pytest.raises(ReidstreamError, match=complaint):
        foreign(tmp_path, **options)


@pytest.mark.parametrize("name", ["resnet", "histogram-", "histogram-64", "missing.onnx"])
def test_unknown_embedder_is_refused(name):
    with pytest.raises(ReidstreamError):
        load_embedder(name)


def test_only_the_pose_histogram_names_a_pool_of_metrics():
    assert load_embedder("histogram-pose").calibration.metric_pool
    assert not load_embedder("histogram").calibration.metric_pool


def test_fine_pattern_of_a_large_crop_averages_out():
    checks = np.indices((1024, 512)).sum(0) % 2 * 255
    assert resize_crop(np.dstack([checks] * 3).astype(np.uint8), (128, 64)).std() < 2


def test_shipped_vector_does_not_depend_on_its_company():
    embedder, crops = load_embedder(), [striped_person(person) for person in range(3)]
    assert (embedder.embed(crops)[2] == embedder.embed(crops[2:])[0]).all()
    assert len(embedder.calibration.mean) == embedder.dimension


def test_both_runtimes_agree_on_the_shipped_model():
    crops = [striped_person(person) for person in range(4)]
    first, second = (load_embedder(device=device).embed(crops) for device in ("cpu", "onnxruntime"))
    assert (first * second).sum(axis=1).min() > 0.99
