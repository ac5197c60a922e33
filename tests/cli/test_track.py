import pytest

from reidstream.errors import ReidstreamError
from reidstream_services.cli.track import track


def walk(frames):
    return "".join(f"{frame},-1,{4 * (frame % 1000)},200,60,160,0.9,-1,-1,-1\n" for frame in frames)


def tracked(tmp_path, text, fps=25, size="1280x720", out="out.txt", **options):
    (tmp_path / "det.txt").write_text(text)
    track(tmp_path / "det.txt", fps, size, tmp_path / out, **options)
    return [tuple(map(int, line.split(",")[:2])) for line in (tmp_path / out).read_text().split()]


@pytest.mark.parametrize("every", [1, 5])
def test_a_walker_with_a_gap_is_one_track_in_every_frame(tmp_path, every):
    rows = tracked(tmp_path, walk([*range(1, 80), *range(130, 204)]), every=every)
    assert rows == [(frame, 1) for frame in range(1, 204)]


def test_days_without_anybody_are_not_stepped_through(tmp_path):
    rows = tracked(tmp_path, walk([*range(1, 50), *range(90_000_001, 90_000_050)]))
    assert [rows[0], rows[-1]] == [(1, 1), (90_000_049, 2)]


def test_no_detections_give_an_empty_file(tmp_path):
    assert tracked(tmp_path, "") == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": "720p"}, "--size"),
        ({"fps": 0}, "--fps"),
        ({"every": 0}, "--every"),
        ({"every": 250}, "10 s apart"),
        ({"out": "det.txt"}, "overwrite"),
        ({"out": "det.txt/out.txt"}, "cannot write"),
    ],
)
def test_a_bad_option_is_named(tmp_path, options, message):
    with pytest.raises(ReidstreamError, match=message):
        tracked(tmp_path, walk([1]), **options)
