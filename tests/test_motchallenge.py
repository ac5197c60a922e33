import numpy as np
import pytest

from reidstream.errors import ReidstreamError
from reidstream.motchallenge import read_detections, write_tracks


def written(tmp_path, sightings):
    """From rows of frame, track, identity and left edge."""
    frames, tracks, identities, lefts = np.array(sightings, float).reshape(-1, 4).T
    boxes = lefts[:, None] * (1, 0, 1, 0) + (0, 10, 40, 110)
    numbers = (column.astype(int) for column in (frames, tracks, identities))
    write_tracks(tmp_path / "out.txt", *numbers, boxes, np.full(len(frames), 0.9), 25)
    return np.array([line.split(",") for line in (tmp_path / "out.txt").read_text().split()], float)


def test_every_frame_within_a_track_is_written(tmp_path):
    rows = written(tmp_path, [(11, 1, 7, 110), (1, 1, 7, 10), (6, 1, 7, 60)])
    assert rows.tolist() == [[frame, 7, 10 * frame, 10, 40, 100, 0.9, -1, -1, -1] for frame in range(1, 12)]


def test_jitter_is_smoothed_away(tmp_path):
    rows = written(tmp_path, [(frame, 1, 1, 2 * frame + 4 * (-1) ** frame) for frame in range(1, 60)])
    assert np.abs(rows[:, 2] - 2 * rows[:, 0]).mean() < 1


def test_an_identity_is_never_twice_in_a_frame_and_a_sighting_beats_a_guess(tmp_path):
    rows = written(tmp_path, [(1, 1, 5, 0), (9, 1, 5, 0), (4, 2, 5, 500)])
    assert rows[:, 0].tolist() == list(range(1, 10))
    assert rows[3, 2] == 500


def test_a_short_gap_between_two_pieces_of_one_walk_is_filled(tmp_path):
    rows = written(tmp_path, [(1, 1, 5, 0), (21, 2, 5, 40), (41, 3, 6, 80)])
    assert rows[:, 0].tolist() == [*range(1, 22), 41]


def test_an_absence_between_two_visits_is_not_filled(tmp_path):
    assert written(tmp_path, [(1, 1, 5, 0), (900, 2, 5, 0)])[:, 0].tolist() == [1, 900]


def test_nobody_gives_an_empty_file(tmp_path):
    assert not len(written(tmp_path, []))


def test_detections_come_in_frame_order_as_corners(tmp_path):
    (tmp_path / "det.txt").write_text("2,-1,5,6,10,20,0.5,-1,-1,-1\n1,-1,1,2,3,4,0.9,-1,-1,-1\n")
    frames, boxes, scores = read_detections(tmp_path / "det.txt")
    assert (frames.tolist(), boxes.tolist(), scores.tolist()) == (
        [1, 2],
        [[1, 2, 4, 6], [5, 6, 15, 26]],
        [0.9, 0.5],
    )


@pytest.mark.parametrize("row", ["0,-1,1,2,3,4,1", "1.5,-1,1,2,3,4,1", "1e12,-1,1,2,3,4,1", "1,-1,1,2"])
def test_a_bad_row_is_refused_by_its_line(tmp_path, row):
    (tmp_path / "det.txt").write_text(f"{row}\n3,-1,1,2,3,4,1\n")
    with pytest.raises(ReidstreamError, match="line 1"):
        read_detections(tmp_path / "det.txt")
