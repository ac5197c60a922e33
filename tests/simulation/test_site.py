import json
from collections import defaultdict

import numpy as np
import pytest

from reidstream.boxes import ious
from reidstream.errors import ReidstreamError
from reidstream.simulation import simulate_detections, write_site
from reidstream.simulation.walks import plan_walks
from reidstream.simulation.wardrobe import dress
from reidstream.video.motion import MotionTest
from reidstream.video.reader import read_frames
from reidstream.video.source import parse_source


def test_truth_boxes_are_where_the_picture_moves(tmp_path):
    videos = write_site(tmp_path, cameras=2, walkers=2, duration_s=8)
    cameras = json.loads((tmp_path / "site.json").read_text())["cameras"]
    assert [video.stem for video in videos] == list(cameras)
    for video in videos:
        truth, test, overlaps = np.loadtxt(video.with_suffix(".gt.txt"), delimiter=","), MotionTest(), []
        truth[:, 4:6] += truth[:, 2:4]
        for picture in read_frames(parse_source(str(video))):
            motion, true = test.look(picture), truth[(truth[:, 0] == picture.number) & (truth[:, 6] == 1)]
            if motion.look:
                overlaps += ious(true[:, 2:6], motion.movement.moving_xyxy).max(axis=1, initial=0).tolist()
        assert picture.number == cameras[video.stem]["frames"]
        assert len(overlaps) > 10
        assert np.median(overlaps) > 0.7


def test_the_seed_decides_the_site(tmp_path):
    def site(name, seed):
        write_site(tmp_path / name, cameras=1, walkers=1, duration_s=2, seed=seed)
        return {file.name: file.read_bytes() for file in (tmp_path / name).iterdir()}

    assert site("first", 0) == site("again", 0) != site("other", 1)


@pytest.mark.parametrize("cameras", [1, 2, 7])
def test_walkers_take_seconds_between_views_and_sometimes_pause(cameras):
    visits = defaultdict(list)
    crossings = [each for view in plan_walks(cameras, 10, 200, 10, seed=3) for each in view]
    for crossing in crossings:
        visits[crossing.walker].append(crossing.frames[[0, -1]] / 10)
    for spans in visits.values():
        starts, ends = np.sort(spans, axis=0).T
        assert (starts[1:] - ends[:-1]).tolist() == pytest.approx([6] * (len(spans) - 1), abs=4.5)
    assert 0.05 < np.mean([np.isnan(crossing.phases).any() for crossing in crossings]) < 0.4


def test_walkers_dress_differently():
    assert len({(outfit.top, outfit.bottom) for outfit in (dress(walker, 5) for walker in range(77))}) == 77


def test_pixel_free_site_comes_in_time_order_with_vectors_that_tell_people_apart():
    frames = list(simulate_detections(cameras=9, walkers=20, duration_s=30, dimension=128))
    assert [frame.time_s for frame in frames] == [step / 5 for step in range(150) for _ in range(9)]
    assert len({frame.camera for frame in frames}) == 9
    usable = np.concatenate([frame.detections.qualities for frame in frames]) > 0
    persons = np.concatenate([frame.persons for frame in frames])[usable][::5]
    vectors = np.concatenate([frame.detections.vectors for frame in frames])[usable][::5]
    similarity, same = vectors @ vectors.T, persons[:, None] == persons
    assert np.diag(similarity) == pytest.approx(1, abs=1e-4)
    assert similarity[same].mean() > similarity[~same].mean() + 0.4


def test_site_without_cameras_is_refused(tmp_path):
    with pytest.raises(ReidstreamError, match="needs a camera"):
        write_site(tmp_path, cameras=0)
