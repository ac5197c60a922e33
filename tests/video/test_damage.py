import struct

import av
import numpy as np
import pytest

from reidstream.errors import ReidstreamError
from reidstream.video.source import Source, probe
from tests.video.clips import full_decode, make_clip, numbered, read


def grainy(number, size):
    """Grain fills the file with picture data, so that damage falls there and not on the headers."""
    grain = np.random.default_rng(number).integers(0, 30, (*size[::-1], 1), np.uint8)
    return numbered(number, size) + grain


@pytest.fixture(scope="module", params=[".mp4", ".mkv", ".ts", ".avi"])
def whole(request, tmp_path_factory):
    muxer = {"movflags": "faststart"} if request.param == ".mp4" else None
    return make_clip(tmp_path_factory.mktemp("whole") / f"clip{request.param}", 150, draw=grainy, muxer=muxer)


def spoiled(whole, folder, data):
    (folder / whole.name).write_bytes(data)
    return folder / whole.name


@pytest.mark.parametrize("filler", [bytes, np.random.default_rng(0).bytes], ids=["zeros", "noise"])
def test_damage_in_the_middle_keeps_the_rest_and_is_reported(whole, tmp_path, filler):
    data = bytearray(whole.read_bytes())
    start, length = len(data) * 2 // 5, len(data) // 12
    data[start : start + length] = filler(length)
    clip = spoiled(whole, tmp_path, data)
    (pictures, damage), expected = read(clip), full_decode(clip)
    assert pictures[-1][::2] == (len(expected), 150)
    sound = [(number, shown) for number, time_s, shown in pictures if not 1.9 < time_s < 4]
    assert len(sound) >= 12
    assert all(expected[number - 1] == shown for number, shown in sound)
    assert damage[-1].startswith("door: ")
    assert "is damaged" in damage[-1]
    assert read(clip) == (pictures, damage)


def test_cut_off_end_keeps_the_start_and_is_reported(whole, tmp_path):
    clip = spoiled(whole, tmp_path, whole.read_bytes()[: whole.stat().st_size * 3 // 5])
    (pictures, damage), expected = read(clip), full_decode(clip)
    assert pictures[-1][0] == len(expected) > 70
    assert all(number == shown for number, _, shown in pictures[:-2])
    assert "is cut off" in " ".join(damage)


def test_any_corruption_gives_rising_frames_or_one_clear_error(whole, tmp_path):
    random = np.random.default_rng(1)
    for _ in range(6):
        data = np.frombuffer(whole.read_bytes(), np.uint8).copy()
        data[(random.random(25) ** 3 * len(data)).astype(int)] = random.integers(0, 256, 25)
        try:
            pictures, _ = read(spoiled(whole, tmp_path, data.tobytes()))
        except ReidstreamError as error:
            assert "\n" not in str(error)
        else:
            assert (np.diff(np.array(pictures)[:, :2], axis=0) > 0).all()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing.mp4", None, "No such file"),
        ("empty.mp4", b"", "is not a video"),
        ("notes.mp4", b"Dear diary\n" * 500, "is not a video"),
        ("notes.txt", b"Dear diary\n" * 500, "holds no video"),
        ("photo.jpg", b"\xff\xd8", "is a single picture"),
    ],
)
def test_what_is_not_video_is_refused_in_one_line(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(ReidstreamError, match=f"^door: .*{name} .*{cause}"):
        probe(Source("door", str(tmp_path / name)))


def test_sound_alone_is_refused(tmp_path):
    with av.open(str(tmp_path / "sound.wav"), "w") as container:
        stream = container.add_stream("pcm_s16le", 8000, layout="mono")
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), "s16", "mono")
        sound.sample_rate = 8000
        container.mux(stream.encode(sound))
    with pytest.raises(ReidstreamError, match="holds no video"):
        probe(Source("door", str(tmp_path / "sound.wav")))


def test_video_over_the_size_limit_is_refused_by_its_header(tmp_path):
    clip = make_clip(tmp_path / "huge.avi", 2, codec="mjpeg", pix_fmt="yuvj420p")
    data = clip.read_bytes().replace(struct.pack("<II", 128, 96), struct.pack("<II", 12000, 9000))
    clip.write_bytes(data.replace(struct.pack(">HH", 96, 128), struct.pack(">HH", 9000, 12000)))
    with pytest.raises(ReidstreamError, match="64 million pixels"):
        probe(Source("door", str(clip)))
