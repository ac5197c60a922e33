import functools
import http.server
import itertools
import logging
import threading
import time
import traceback

import numpy as np
import pytest

from reidstream.video.pictures import decode_picture, encode_jpeg
from reidstream.video.reader import SourceError, read_frames
from reidstream.video.source import Source
from tests.rtsp import RtspServer
from tests.sites import free_port
from tests.video.clips import make_clip, number_in, numbered

PASSWORD = "hun/ter@2#x"


@pytest.fixture
def server(tmp_path):
    with RtspServer(tmp_path, PASSWORD) as server:
        server.feed(make_clip(tmp_path / "clip.mp4", 250))
        yield server


@pytest.fixture
def serve_http():
    servers = []

    def serve(handler):
        servers.append(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.05,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield serve
    for each in servers:
        each.shutdown()
        each.server_close()


def failure(pictures):
    with pytest.raises(SourceError) as caught:
        for _ in pictures:
            pass
    assert caught.value.__context__ is None
    assert "hun" not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


def test_camera_gives_unix_times_with_its_own_spacing(server):
    before_s = time.time()
    pictures = list(itertools.islice(read_frames(Source("door", server.url())), 10))
    times_s = np.array([picture.time_s for picture in pictures])
    shown = np.array([number_in(decode_picture(picture.jpeg())) for picture in pictures])
    assert before_s <= times_s[0] < times_s[-1] <= time.time()
    assert np.ptp(shown - [picture.number for picture in pictures]) == 0
    assert np.median(np.abs(np.diff(times_s) - np.diff(shown) / 25)) < 0.02


def test_password_may_be_typed_without_escapes(server):
    url = f"rtsp://viewer:{PASSWORD}@127.0.0.1:{server.port}/cam"
    assert next(read_frames(Source("door", url))).source_size == (128, 96)


def test_wrong_password_is_named_but_shown_nowhere(server, capfd, caplog):
    caplog.set_level(logging.DEBUG)
    message = failure(read_frames(Source("door", server.url(password="hunter3"))))
    assert message.startswith(f"door: rtsp://***@127.0.0.1:{server.port}/cam cannot be opened")
    assert message.endswith("Check the camera's password.")
    assert "hunter3" not in "".join(capfd.readouterr()) + caplog.text


def test_absent_server_is_an_error():
    assert "refused" in failure(read_frames(Source("door", f"rtsp://me:hunter2@127.0.0.1:{free_port()}/cam")))


def test_killed_server_is_an_error_and_serves_again_after_a_restart(server, tmp_path):
    pictures = read_frames(Source("door", server.url()))
    next(pictures)
    server.stop()
    assert failure(pictures).startswith("door: rtsp://***@")
    server.start()
    server.feed(make_clip(tmp_path / "larger.mp4", size=(192, 128)))
    assert next(read_frames(Source("door", server.url()))).source_size == (192, 128)


def test_frozen_server_times_out_while_reading_and_while_opening(server):
    pictures = read_frames(Source("door", server.url()), timeout_s=2)
    next(pictures)
    server.freeze()
    assert "no answer in time" in failure(pictures)
    assert "no answer in time" in failure(read_frames(Source("door", server.url()), timeout_s=0.3))


def test_resolution_may_change_within_a_connection(server, tmp_path):
    server.feed(make_clip(tmp_path / "a.ts", 24), make_clip(tmp_path / "b.ts", 24, size=(192, 128)))
    sizes = set()
    for picture in itertools.islice(read_frames(Source("door", server.url()), max_side=160), 60):
        assert decode_picture(picture.jpeg()).shape[1::-1] == picture.size
        sizes.add((picture.source_size, picture.size))
        if len(sizes) == 2:
            break
    assert sizes == {((128, 96), (128, 96)), ((192, 128), (160, 106))}


def test_motion_jpeg_camera_is_timed_by_arrival(serve_http):
    class Camera(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            for number in range(1, 13):
                jpeg = encode_jpeg(numbered(number))
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg + b"\r\n")
                time.sleep(0.2)

    pictures = []
    failure(map(pictures.append, read_frames(Source("door", serve_http(Camera) + "/video"))))
    assert len(pictures) >= 7  # At the 25 frames a second that FFmpeg assumes, there would be three.
    assert all(number_in(picture.rgb()) == picture.number for picture in pictures)


def test_recording_behind_a_url_plays_at_its_own_pace(serve_http, tmp_path):
    make_clip(tmp_path / "clip.mp4", 30, muxer={"movflags": "faststart"})
    address = serve_http(functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path))
    pictures = []
    assert "ended" in failure(map(pictures.append, read_frames(Source("door", f"{address}/clip.mp4"))))
    assert pictures[-1].time_s - pictures[0].time_s > 0.8


def test_missing_webcam_is_an_error():
    assert failure(read_frames(Source("desk", "webcam:977"))).startswith("desk: webcam:977 cannot be opened")
