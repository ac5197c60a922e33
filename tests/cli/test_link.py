import csv

import cv2
import numpy as np
import pytest

from reidstream.errors import ReidstreamError
from reidstream_services.cli.link import link
from tests.sites import reidstream

OUTFITS = {"red": ((30, 30, 200), (60, 60, 60)), "green": ((40, 180, 40), (200, 90, 20)), "black": (0, 0)}
ROWS = [
    ("hall, east", "007", 100.0, "red"),
    ("hall, east", "007", 102.5, "red"),
    ("hall, east", "7", 101.0, "green"),
    ("yard", "a", 110.0, "green"),
    ("yard", "7", 112.0, "red"),
    ("porch", "1", 9000.0, "black"),
]


@pytest.fixture
def table(tmp_path):
    for name, (top, trousers) in OUTFITS.items():
        picture = np.zeros((128, 64, 3), np.uint8)
        picture[:64], picture[64:] = top, trousers
        cv2.imwrite(str(tmp_path / f"{name}.png"), picture)

    def write(rows):
        with (tmp_path / "sightings.csv").open("w", newline="") as file:
            rows = [(*row[:3], f"{row[3]}.png") for row in rows]
            csv.writer(file).writerows([("camera", "track", "time", "image"), *rows])
        return tmp_path / "sightings.csv"

    return write


def linked(path, out="out.csv"):
    link(sightings=path, out=path.parent / out, config=None, embedder="histogram", device=None, threads=None)
    return (path.parent / out).read_text()


def test_the_command_gives_each_track_one_row_under_its_own_name(table, tmp_path):
    done = reidstream("link", table(ROWS), "--out", tmp_path / "new" / "out.csv", "--embedder", "histogram")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "new" / "out.csv").read_text().splitlines() == [
        "camera,track,identity",
        '"hall, east",007,1',
        '"hall, east",7,2',
        "yard,a,2",
        "yard,7,1",
        "porch,1,3",
    ]


def test_neither_the_order_of_rows_nor_the_origin_of_time_matters(table):
    shifted = [
        (camera, track, time_s + 1_700_000_000.3, image) for camera, track, time_s, image in ROWS[::-1]
    ]
    assert linked(table(ROWS)) == linked(table(shifted))


def test_no_sightings_give_only_the_header(table):
    assert linked(table([])) == "camera,track,identity\n"


@pytest.mark.parametrize(
    ("row", "out", "message"),
    [
        (("yard", "9", "noon", "red"), "out.csv", "line 8: 'time'"),
        (("yard", "9", "nan", "red"), "out.csv", "line 8: 'time'"),
        (("yard", "9", 1.7e12, "red"), "out.csv", "not a time in seconds"),
        (("", "9", 5, "red"), "out.csv", "line 8: 'camera' is empty"),
        (("yard", "9", 5, "absent"), "out.csv", "line 8: there is no image"),
        (("yard", "9", 5, "red"), "sightings.csv", "overwrite"),
        (("yard", "9", 5, "red"), ".", "folder"),
    ],
)
def test_bad_input_is_refused_with_its_cause_and_nothing_is_written(table, tmp_path, row, out, message):
    with pytest.raises(ReidstreamError, match=message):
        linked(table([*ROWS, row]), out)
    assert not (tmp_path / "out.csv").exists()
