import shutil

import pytest
from rich.pretty import pretty_repr

from reidstream.errors import ReidstreamError
from reidstream.video.source import Source, parse_source, probe
from tests.video.clips import make_clip


@pytest.mark.parametrize(
    ("text", "name", "location"),
    [
        ("hall.mp4", "hall", "hall.mp4"),
        ("door=hall.mp4", "door", "hall.mp4"),
        ("a=b.mp4", "a=b", "a=b.mp4"),
        ("door=a=b.mp4", "door", "a=b.mp4"),
        ("x=y=hall.mp4", "x=y", "hall.mp4"),
        ("door=missing.mp4", "door", "missing.mp4"),
        ("site/x=1/missing.mp4", "missing", "site/x=1/missing.mp4"),
        ("Entrée {1}: <b>=hall.mp4", "Entrée {1}: <b>", "hall.mp4"),
        ("day.1/", "day.1", "day.1/"),
        ("rtsp://me:a=b@cam.example/hall?channel=1", "hall", "rtsp://me:a=b@cam.example/hall?channel=1"),
        ("door=http://cam.example/v?a=b", "door", "http://cam.example/v?a=b"),
        ("rtsp://me:pw@cam.example", "cam.example", "rtsp://me:pw@cam.example"),
        ("0", "webcam0", "0"),
        ("webcam:1", "webcam1", "webcam:1"),
        ("/dev/video2", "video2", "/dev/video2"),
    ],
)
def test_name_comes_from_the_prefix_or_the_stem(tmp_path, monkeypatch, text, name, location):
    monkeypatch.chdir(tmp_path)
    for file in ("hall.mp4", "a=b.mp4"):
        (tmp_path / file).touch()
    (tmp_path / "day.1").mkdir()
    assert parse_source(text) == Source(name, location)


@pytest.mark.parametrize("name", ["", ".", "..", "a/b", "a\0b", "é" * 121])
def test_name_that_cannot_name_a_file_is_refused(name):
    with pytest.raises(ReidstreamError, match="cannot name a camera"):
        Source(name, "hall.mp4")


@pytest.mark.parametrize(
    "text",
    [
        "rtsp://admin:hunter2@cam.example/s1",
        "rtsp://admin:hunter2@hunter2@cam.example",
        "rtsp://admin:hunter2/hunter2#hunter2@cam.example/s1",
        "rtsp://admin:hunter2?hunter2@cam.example/s1",
        "rtsp://admin:hunter2=hunter2@cam.example/s1",
        "rtsp://admin:hunter2=0@cam.example/s1",
        "http://cam.example/video?user=me@site&p=hunter2",
        "http://cam.example/video.cgi?usr=admin&loginpas=hunter2",
        "rtsp://cam.example/user=admin_password=hunter2_channel=1.sdp",
        "rtsp:/admin:hunter2@cam.example/s1",
        "rtsp//admin:hunter2@cam.example/s1",
        "admin:hunter2@cam.example/s1",
        " rtsp://admin:hunter2@cam.example/s1",
        "door:rtsp://admin:hunter2@cam.example/s1",
        "rstp://admin:hunter2@cam.example/s1",
    ],
)
def test_password_is_in_no_name_repr_or_error(text):
    source = parse_source(text)
    shown = [source.name, source.redacted, repr(source), str(source), pretty_repr(source)]
    try:
        probe(source)  # touches no live source
    except ReidstreamError as error:
        shown.append(str(error))
    assert "hunter2" not in " ".join(shown)


def test_mistyped_scheme_is_refused_at_once():
    with pytest.raises(ReidstreamError, match="Use one of rtsp"):
        probe(parse_source("rstp://cam.example/s1"))


def test_fingerprint_follows_the_content_and_not_the_name(tmp_path):
    clip, other = make_clip(tmp_path / "a.mp4", 50), make_clip(tmp_path / "b.mp4", 50, first=2)
    info = probe(parse_source(str(clip)))
    assert info.duration_s == pytest.approx(2)
    assert probe(parse_source(str(shutil.copy(clip, tmp_path / "copy.mp4")))) == info
    assert probe(parse_source(str(other))).fingerprint != info.fingerprint
