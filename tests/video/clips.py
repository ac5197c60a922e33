"""Tiny videos whose frames carry their own number as stripes."""

from fractions import Fraction

import av
import cv2
import numpy as np

from reidstream.video.pictures import decode_picture
from reidstream.video.reader import read_frames
from reidstream.video.source import Source

PATCH = (200, 60, 40)
H264 = {"x264-params": "keyint=24:bframes=3:b-adapt=0:scenecut=0", "preset": "veryfast"}
H265 = {"x265-params": "log-level=none:keyint=24:b-adapt=0:pools=none:frame-threads=1", "preset": "ultrafast"}


def numbered(number, size=(128, 96)):
    """Eight stripes for the bits, above a patch of colour."""
    frame_rgb = np.full((4, 8, 3), PATCH, np.uint8)
    frame_rgb[:3] = np.array([220 if number >> bit & 1 else 30 for bit in range(8)])[:, None]
    return cv2.resize(frame_rgb, size, interpolation=cv2.INTER_NEAREST)


def number_in(frame_rgb):
    stripes = cv2.resize(frame_rgb, (8, 4), interpolation=cv2.INTER_AREA)[1, :, 1]
    return sum(1 << bit for bit in range(8) if stripes[bit] > 125)


def make_clip(
    path, frames=60, rate=25, *, codec="libx264", options=None, size=(128, 96), pix_fmt="yuv420p", first=1,
    times_s=None, audio_s=0, rotation=0, colours=None, muxer=None, draw=numbered, title=None,
):  # fmt: skip
    options = options or {"libx264": H264, "libx265": H265}.get(codec, {})
    with av.open(str(path), "w", options=muxer or {}) as container:
        container.metadata.update({"title": title} if title else {})
        audio = container.add_stream("aac", 8000, layout="mono") if audio_s else None
        stream = container.add_stream(codec, rate, {"threads": "1", **options})
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = *size, pix_fmt
        tick = stream.cctx.time_base = Fraction(1, 1000) if times_s else 1 / Fraction(rate)
        if rotation:
            stream.set_display_rotation(rotation)
        for index in range(frames):
            frame = av.VideoFrame.from_ndarray(draw(first + index, size), "rgb24")
            frame = frame.reformat(format=pix_fmt, **colours or {})
            if colours and not index:
                stream.cctx.colorspace = frame.colorspace
                stream.cctx.color_range = frame.color_range
            frame.pts, frame.time_base = round(times_s[index] / tick) if times_s else index, tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
        if audio:
            sound = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * audio_s), np.float32), "fltp", "mono")
            sound.sample_rate, sound.pts = 8000, 0
            container.mux(audio.encode(sound) + audio.encode(None))
    return path


def read(path, **options):
    """(number, time, the number that the published JPEG shows) of each picture, and the damage reported."""
    damage = []
    pictures = read_frames(Source("door", str(path)), on_damage=damage.append, **options)
    return [(each.number, each.time_s, number_in(decode_picture(each.jpeg()))) for each in pictures], damage


def full_decode(path):
    """The number that each frame shows, decoding every packet that can be decoded."""
    shown = []
    with av.open(str(path)) as container:
        container.streams.video[0].cctx.thread_count = 1
        for packet in container.demux(video=0):
            try:
                shown += [number_in(frame.to_ndarray(format="rgb24", threads=1)) for frame in packet.decode()]
            except av.InvalidDataError:
                continue
    return shown
