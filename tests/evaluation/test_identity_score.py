import pytest

from reidstream.errors import ReidstreamError
from reidstream.evaluation.identity_score import SiteScore, score_site


def rows(identity, frames, left=0, tail="1,1,1"):
    return "".join(f"{frame},{identity},{left},0,10,20,{tail}\n" for frame in frames)


def score(folder, **cameras):
    for name, (truth, result) in cameras.items():
        (folder / f"{name}.gt.txt").write_text(truth)
        (folder / f"{name}.txt").write_text(result)
    return score_site(folder, folder)


def test_one_identity_on_all_cameras_is_perfect(tmp_path):
    seen = rows(1, range(1, 7)), rows(9, range(1, 7))
    assert score(tmp_path, a=seen, b=seen, empty=("", "")) == SiteScore(100, 1, 1)


def test_new_identity_on_the_second_camera_loses_the_shorter_visit(tmp_path):
    first, second = (rows(1, range(1, 7)), rows(8, range(1, 7))), (rows(1, (1, 2)), rows(9, (1, 2)))
    assert score(tmp_path, a=first, b=second) == SiteScore(75, 1, 2)


def test_misplaced_box_is_both_a_miss_and_a_false_alarm(tmp_path):
    assert score(tmp_path, a=(rows(1, (1, 2)), rows(1, [1]) + rows(1, [2], left=4))).idf1 == 50


def test_box_on_a_distractor_counts_neither_way(tmp_path):
    truth = rows(1, (1, 2)) + rows(2, (1, 2), left=50, tail="0,8,0.3")
    assert score(tmp_path, a=(truth, rows(1, (1, 2)) + rows(2, [1], left=50))) == SiteScore(100, 1, 1)


def test_finding_nobody_scores_nothing(tmp_path):
    assert score(tmp_path, a=(rows(1, (1, 2)), "")) == SiteScore(0, 1, 0)


def test_folder_without_truth_is_refused(tmp_path):
    with pytest.raises(ReidstreamError, match="holds no"):
        score_site(tmp_path, tmp_path)
