import zlib
from fractions import Fraction

import av
import numpy as np
import pytest

from reidstream.video import decoder
from reidstream.video.pictures import decode_picture
from reidstream.video.reader import SourceError, read_frames
from reidstream.video.source import Source
from tests.video.clips import PATCH, full_decode, make_clip, number_in, numbered, read


def x264(parameters):
    return {"options": {"x264-params": f"keyint=24:b-adapt=0:scenecut=0:{parameters}"}}


ORDINARY = {
    "b-frames.mp4": {},
    "b-frames.mkv": {},
    "b-frames.ts": {},
    "b-frames.flv": {},
    "stamps in decoding order.avi": {},
    "no stamps.h264": {},
    "no stamps at 10.h264": {"rate": 10},
    "no b-frames.mp4": x264("bframes=0"),
    "no pyramid.avi": x264("bframes=2:b-pyramid=none"),
    "16 b-frames.mp4": x264("bframes=16"),
    "open groups.mp4": x264("bframes=3:open-gop=1"),
    "open groups.avi": x264("bframes=3:open-gop=1"),
    "slices.ts": x264("bframes=3:slices=3"),
    "interlaced.ts": x264("bframes=3:interlaced=1"),
    "fragments.mp4": {"muxer": {"movflags": "frag_keyframe+empty_moov"}},
    "fractional.mp4": {"rate": Fraction(30000, 1001)},
    "fractional.mkv": {"rate": Fraction(24000, 1001)},
    "slow.mp4": {"rate": 2},
    "h265.mp4": {"codec": "libx265"},
    "h265.ts": {"codec": "libx265"},
    "no stamps.hevc": {"codec": "libx265"},
    "10-bit.mp4": {"pix_fmt": "yuv420p10le"},
    "10-bit h265.mkv": {"codec": "libx265", "pix_fmt": "yuv420p10le"},
    "grey.mkv": {"codec": "ffv1", "pix_fmt": "gray"},
    "grey.mp4": {"pix_fmt": "gray"},
    "odd.mp4": {"pix_fmt": "yuv444p", "size": (131, 97)},
    "odd.webm": {"codec": "libvpx-vp9", "size": (131, 97), "options": {"deadline": "realtime"}},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj422p"},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"bf": "2"}},
    "mpeg2.mpg": {"codec": "mpeg2video", "options": {"bf": "2"}},
    "audio first and longer.mp4": {"audio_s": 4},
    "audio first and longer.mkv": {"audio_s": 4},
    "starts late.ts": {"muxer": {"output_ts_offset": "5000"}},
    "starts late.mkv": {"muxer": {"output_ts_offset": "5000"}},
    "starts late.mp4": {"muxer": {"output_ts_offset": "50"}},
    "wraps.ts": {"muxer": {"output_ts_offset": str(2**33 / 90_000 - 1)}},
    "Entrée {1} a=b 12:30 %d.mp4": {},
}


def assert_every_frame_is_counted(path, frames, rate):
    pictures, damage = read(path)
    numbers, times_s, shown = map(list, zip(*pictures, strict=True))
    assert numbers == shown
    assert (numbers[0], numbers[-1]) == (1, frames)
    assert times_s == pytest.approx([(number - 1) / rate for number in numbers], abs=0.002)
    assert len(numbers) == pytest.approx(min(frames, 5 * frames / rate + 1), abs=1.5)
    assert damage == []


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_file_gives_exact_numbers_and_times(tmp_path, name):
    clip = make_clip(tmp_path / name, 62, **ORDINARY[name])
    assert_every_frame_is_counted(clip, 62, float(ORDINARY[name].get("rate", 25)))


@pytest.mark.parametrize("name", ["door.mp4", "door.avi", "door.mkv"])
def test_a_title_that_is_not_utf_8_is_no_obstacle(tmp_path, name):
    clip = make_clip(tmp_path / name, 30, title="Entr?e")
    assert b"Entr?e" in clip.read_bytes()
    clip.write_bytes(clip.read_bytes().replace(b"Entr?e", "Entrée".encode("latin-1")))
    assert_every_frame_is_counted(clip, 30, 25)


@pytest.mark.parametrize("offset_s", ["0", "600"])
def test_joined_transport_streams_play_on(tmp_path, offset_s):
    first = make_clip(tmp_path / "a.ts", 40)
    second = make_clip(tmp_path / "b.ts", 40, first=41, muxer={"output_ts_offset": offset_s})
    (tmp_path / "both.ts").write_bytes(first.read_bytes() + second.read_bytes())
    assert_every_frame_is_counted(tmp_path / "both.ts", 80, 25)


def test_joined_clips_may_differ_in_size(tmp_path):
    clips = make_clip(tmp_path / "a.ts", 30), make_clip(tmp_path / "b.ts", 30, first=31, size=(192, 128))
    (tmp_path / "both.ts").write_bytes(b"".join(clip.read_bytes() for clip in clips))
    assert_every_frame_is_counted(tmp_path / "both.ts", 60, 25)
    for picture in read_frames(Source("door", str(tmp_path / "both.ts"))):
        assert picture.source_size == ((128, 96) if picture.number <= 30 else (192, 128))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_variable_rate_keeps_its_times_and_its_slow_frames(tmp_path, suffix):
    times_s = np.cumsum([0] + [0.02] * 30 + [0.5] * 15 + [20] + [0.04] * 20).tolist()
    pictures, damage = read(make_clip(tmp_path / f"variable{suffix}", len(times_s), times_s=times_s))
    assert [time_s for _, time_s, _ in pictures] == pytest.approx(
        [times_s[shown - 1] for *_, shown in pictures]
    )
    assert all(number == shown for number, _, shown in pictures)
    assert {number for number, *_ in pictures} >= set(range(34, 46))
    assert damage == []


def test_recording_that_begins_between_key_frames_counts_from_its_first_picture(tmp_path):
    data = make_clip(tmp_path / "whole.ts", 80).read_bytes()
    (tmp_path / "tail.ts").write_bytes(data[188 * 20 :])
    expected = full_decode(tmp_path / "tail.ts")
    pictures, _ = read(tmp_path / "tail.ts")
    assert expected[0] > 1
    assert [shown for *_, shown in pictures] == [expected[number - 1] for number, *_ in pictures]
    assert pictures[-1][0] == len(expected)


def test_trimmed_phone_video_counts_from_the_trim(tmp_path):
    clip = make_clip(tmp_path / "trimmed.mp4", 60, muxer={"output_ts_offset": "-0.4"})
    pictures, damage = read(clip)
    assert [shown - number for number, _, shown in pictures] == [10] * len(pictures)
    assert (pictures[0][:2], pictures[-1][0], damage) == ((1, 0.0), 50, [])


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_phone_video_is_turned_upright(tmp_path, rotation):
    def sideways(number, _):
        return np.ascontiguousarray(np.rot90(numbered(number, (96, 128)), -rotation // 90))

    stored = (96, 128) if rotation == 180 else (128, 96)
    clip = make_clip(tmp_path / "phone.mov", 30, size=stored, rotation=rotation, draw=sideways)
    for picture in read_frames(Source("phone", str(clip)), max_side=64):
        frame_rgb = decode_picture(picture.jpeg())
        assert (picture.source_size, picture.size) == ((96, 128), (48, 64))
        assert frame_rgb.shape[:2] == picture.plane(0, 64).shape == (64, 48)
        assert number_in(frame_rgb) == picture.number


@pytest.mark.parametrize("max_side", [960, 50])
@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv444p", "yuv420p10le"])
@pytest.mark.parametrize(("matrix", "levels"), [("ITU601", "MPEG"), ("ITU709", "MPEG"), ("ITU709", "JPEG")])
def test_colours_are_true_whatever_the_matrix_and_range(tmp_path, matrix, levels, pix_fmt, max_side):
    colours = {"dst_colorspace": matrix, "dst_color_range": levels}
    clip = make_clip(tmp_path / "colour.mp4", 1, pix_fmt=pix_fmt, colours=colours)
    picture = next(read_frames(Source("door", str(clip)), max_side=max_side))
    assert decode_picture(picture.jpeg())[-2, 20].tolist() == pytest.approx(PATCH, abs=6)


@pytest.mark.parametrize("name", ["b-frames.mp4", "stamps in decoding order.avi", "h265.mp4", "mjpeg.avi"])
def test_frames_that_nothing_needs_are_not_decoded(tmp_path, monkeypatch, name):
    clip, decoded = make_clip(tmp_path / name, 96, **ORDINARY[name]), []
    monkeypatch.setattr(
        decoder, "TimedFrame", lambda *parts, make=decoder.TimedFrame: decoded.append(1) or make(*parts)
    )
    read(clip)
    assert len(decoded) < 0.7 * 96
    assert len(read(clip, rate_hz=25)[0]) == 96


def test_camera_at_the_analysed_rate_loses_no_frame_to_jitter(tmp_path):
    times_s = (np.arange(40) * 0.2 + np.random.default_rng(0).uniform(0, 0.015, 40)).tolist()
    assert len(read(make_clip(tmp_path / "jitter.mkv", 40, times_s=times_s))[0]) == 40


def test_wisenet_frames_are_those_of_a_full_decode(site_data):
    path = site_data / "wisenet-7" / "cam2.avi"
    with av.open(str(path)) as container:
        planes = (frame.to_ndarray()[: frame.height] for frame in container.decode(video=0))
        expected = [zlib.crc32(plane.tobytes()) for plane in planes]
    found = {each.number: zlib.crc32(each.plane(0, 640)) for each in read_frames(Source("cam2", str(path)))}
    assert found == {number: expected[number - 1] for number in found}
    assert max(found) == len(expected)


def test_unknown_hardware_decoder_is_refused_with_the_choices(tmp_path):
    with pytest.raises(SourceError, match=r"Unknown hardware decoder 'abacus'\. Use "):
        read(make_clip(tmp_path / "clip.mp4", 1), hardware="abacus")
