import numpy as np
import pytest

from reidstream.appearance import load_embedder
from reidstream.appearance.describe import crop
from reidstream.appearance.histogram import HistogramEmbedder
from reidstream.errors import ReidstreamError

RED, BLUE = (200, 40, 40), (40, 60, 180)
each_size = pytest.mark.parametrize("size", [128, 256, 512])


def dressed(top, bottom, height=120, seed=0):
    picture = np.zeros((height, height // 2, 3))
    picture[: height // 2], picture[height // 2 :] = top, bottom
    return (picture + np.random.default_rng(seed).normal(0, 6, picture.shape)).clip(0, 255).astype(np.uint8)


@each_size
def test_one_outfit_at_another_scale_is_nearer_than_its_colours_swapped(size):
    crops = [dressed(RED, BLUE), dressed(RED, BLUE, 70, seed=1), dressed(BLUE, RED)]
    vectors = HistogramEmbedder(size).embed(crops)
    assert vectors.shape == (3, size)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] > 0.9 > vectors[0] @ vectors[2]


@each_size
def test_stripes_across_differ_from_stripes_down(size):
    across = np.repeat(np.arange(128) // 4 % 2 * 200 + 20, 64 * 3).reshape(128, 64, 3).astype(np.uint8)
    down = np.tile(across[:64].transpose(1, 0, 2), (2, 1, 1))
    first, second = HistogramEmbedder(size).embed([across, down])
    assert first @ second < 0.9


def test_only_the_largest_tells_left_from_right():
    halves = np.ascontiguousarray(dressed(RED, BLUE).transpose(1, 0, 2))
    small, large = (np.dot(*HistogramEmbedder(size).embed([halves, halves[:, ::-1]])) for size in (128, 512))
    assert small > 0.98 > 0.8 > large


@each_size
def test_a_sliver_an_outside_box_and_a_black_crop_give_no_vector(size):
    frame = dressed(RED, BLUE)
    boxes = np.array([[5, 5, 6, 50], [70, 0, 90, 50], [-20, -20, 2, 2]], float)
    vectors = HistogramEmbedder(size).embed([*(crop(frame, box) for box in boxes), frame * 0])
    assert vectors.any(axis=1).tolist() == [False, False, True, False]


@pytest.mark.parametrize(
    "picture", [np.ones((9, 9), np.uint8), np.ones((9, 9, 4), np.uint8), np.ones((9, 9, 3))]
)
def test_a_picture_that_is_not_eight_bit_rgb_is_refused(picture):
    with pytest.raises(ReidstreamError, match="8-bit RGB"):
        HistogramEmbedder(256).embed([picture])


def test_another_size_is_refused():
    with pytest.raises(ReidstreamError, match="128, 256 or 512"):
        load_embedder("histogram-64")


@each_size
def test_a_calibration_ships_with_it(size):
    assert len(HistogramEmbedder(size).calibration.mean) == size


def test_the_pool_of_pose_metrics_is_used_only_when_asked_for():
    plain, posed = load_embedder("histogram"), load_embedder("histogram-pose")
    assert (plain.calibration.metric_pool, posed.calibration.metric_pool) == (None, "histogram-256")
    assert plain.fingerprint == posed.fingerprint
