from datetime import UTC, datetime

import pytest

from reidstream import ReidstreamError
from reidstream.config import load_settings

SITE = """
rate_hz = 4
[cameras.lobby]
source = "clips/lobby.mp4"
start = 2027-01-02T10:00:00Z
ignore = [[[0, 0], [10, 0], [10, 10]]]
[[links]]
from = "lobby"
to = "yard"
min_s = 3
"""


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8", **flags):
        (tmp_path / "site.toml").write_bytes(text.encode(encoding))
        return load_settings({"config": str(tmp_path / "site.toml")} | flags, with_cameras=True)

    return load


def test_a_site_file_describes_cameras_and_links(load, tmp_path):
    settings = load(SITE)
    lobby = settings.cameras["lobby"]
    assert lobby.source == str(tmp_path / "clips/lobby.mp4")
    assert lobby.start == datetime(2027, 1, 2, 10, tzinfo=UTC)
    assert lobby.ignore == [[(0, 0), (10, 0), (10, 10)]]
    assert [(link.source, link.target, link.min_s) for link in settings.links] == [("lobby", "yard", 3)]


def test_flags_beat_variables_which_beat_the_file(load, monkeypatch):
    assert load(SITE).rate_hz == 4
    monkeypatch.setenv("REIDSTREAM_RATE_HZ", "3")
    assert load(SITE, rate_hz=None).rate_hz == 3
    assert load(SITE, rate_hz=2).rate_hz == 2


def test_a_file_saved_by_notepad_reads_the_same(load):
    assert load(SITE.replace("\n", "\r\n"), "utf-8-sig") == load(SITE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("retention = 5", "unknown setting retention. Did you mean retention_s"),
        ('[cameras.a]\nsorce = "a.mp4"', "camera a: unknown setting sorce. Did you mean source"),
        ('[[links]]\nfrom = "a"\ntoo = "b"', "links: unknown setting too. Did you mean to"),
        ("rate_hz = 0", "rate_hz: Expected `float` >= 0.1"),
        ("rate_hz = nan", "rate_hz"),
        ('[cameras.a]\nsource = "a.mp4"\nstart = inf', "camera a"),
        ("[cameras.a]\nrate_hz = 2", "camera a: Object missing required field `source`"),
        ("site = ", "not valid TOML.*line 1"),
        ('token = "${NOT_SET_ANYWHERE}"', "needs the environment variable NOT_SET_ANYWHERE"),
    ],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(ReidstreamError, match=message):
        load(text + "\n")


def test_a_file_in_another_encoding_is_refused(load):
    with pytest.raises(ReidstreamError, match="Save it as UTF-8"):
        load(SITE, "utf-16")


def test_a_mistyped_variable_is_refused(monkeypatch):
    monkeypatch.setenv("REIDSTREAM_REDDIS", "redis://127.0.0.1")
    with pytest.raises(ReidstreamError, match="Did you mean REIDSTREAM_REDIS"):
        load_settings({})


def test_secrets_come_from_variables_and_files(load, tmp_path, monkeypatch):
    (tmp_path / "secret").write_text("from a file\n")
    monkeypatch.setenv("REIDSTREAM_LOBBY", "p@ss/word")
    monkeypatch.setenv("REIDSTREAM_REDIS_PASSWORD_FILE", str(tmp_path / "secret"))
    settings = load('token = "${file:secret}"\ncameras.a = "rtsp://me:${REIDSTREAM_LOBBY}@lobby.example/1"')
    assert settings.cameras["a"].source == "rtsp://me:p%40ss%2Fword@lobby.example/1"
    assert settings.token == settings.redis_password == "from a file"
    assert "from a file" not in repr(settings)


def test_only_a_decoder_needs_the_cameras_secrets(tmp_path):
    (tmp_path / "site.toml").write_text('site = "mall"\ncameras.a = "rtsp://me:${UNSET}@lobby.example/1"')
    assert load_settings({"config": str(tmp_path / "site.toml")}).site == "mall"
