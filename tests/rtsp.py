"""A real RTSP server on loopback, and a camera that feeds it.

with RtspServer(tmp_path, password="secret") as server:
    server.feed(clip)                  # loops an H.264 file in real time
    read_frames(Source("door", server.url()))
    server.freeze(); server.thaw(); server.stop(); server.start()
"""

import base64
import hashlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from urllib.parse import quote

import av
import pytest

from tests.sites import free_port, wait_for

USER = "viewer"


def as_camera(video, folder):
    """Encoded as IP cameras do: H.264 without B-frames, and a key frame every two seconds."""
    path = folder / f"{video.stem}.mp4"
    with av.open(str(video)) as source, av.open(str(path), "w") as output:
        given = source.streams.video[0]
        stream = output.add_stream(
            "libx264",
            given.average_rate,
            {"preset": "veryfast", "bf": "0", "g": str(2 * round(float(given.average_rate)))},
        )
        stream.cctx.width, stream.cctx.height = given.cctx.width, given.cctx.height
        for number, frame in enumerate(source.decode(given)):
            frame.pts, frame.time_base, frame.pict_type = number, 1 / given.average_rate, 0
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path


class RtspServer:
    """mediamtx on a port of its own, which it keeps across restarts. Feeds resume by themselves."""

    def __init__(self, folder, password=None):
        search = os.pathsep.join([os.environ.get("PATH", ""), str(Path(sys.prefix, "tools", "bin"))])
        self._program = shutil.which("mediamtx", path=search)
        if not self._program:
            pytest.skip("needs mediamtx: micromamba create -p .venv/tools -c conda-forge mediamtx")
        self.port, self.password = free_port(), password
        self._config = Path(folder, f"mediamtx-{self.port}.yml")
        self._process = None
        self._feeds = {}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.close()

    def url(self, path="cam", password=None):
        """With the server's own password, unless another is given."""
        password = password or self.password
        login = f"{USER}:{quote(password, safe='')}@" if password else ""
        return f"rtsp://{login}127.0.0.1:{self.port}/{path}"

    def start(self):
        reader = {"user": "any", "permissions": [{"action": "read"}]}
        if self.password:  # hashed, because mediamtx allows few characters in a plain one
            digest = base64.b64encode(hashlib.sha256(self.password.encode()).digest()).decode()
            reader |= {"user": USER, "pass": f"sha256:{digest}"}
        config = dict.fromkeys(("rtmp", "hls", "webrtc", "srt", "api", "metrics", "pprof", "playback"), False)
        config |= {
            "logLevel": "error",
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "rtspEncryption": "no",
            "authInternalUsers": [{"user": "any", "permissions": [{"action": "publish"}]}, reader],
            "paths": {"all_others": {}},
        }
        self._config.write_text(json.dumps(config, indent=1))
        self._process = subprocess.Popen([self._program, self._config], cwd=self._config.parent)
        wait_for(self._listening, what="the RTSP server")

    def stop(self):
        """Kill the server, as a power cut would."""
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def feed(self, *clips, path="cam"):
        """Loop the clips in turn. A running server has the stream when this returns.

        Feeding a path again drops its readers, as a camera does when its settings change. MPEG-TS clips
        of different sizes in one call change the resolution within a connection.
        """
        if path in self._feeds:
            self._feeds.pop(path).close()
        self._feeds[path] = _Feed(clips, f"rtsp://127.0.0.1:{self.port}/{path}")
        if self._process:
            wait_for(self._feeds[path].publishing.is_set, what="the feed")

    def close(self):
        self.stop()
        for feed in self._feeds.values():
            feed.close()

    def _listening(self):
        assert self._process.poll() is None, "mediamtx exited"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class _Feed:
    def __init__(self, clips, url):
        self.publishing, self._closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, args=(clips, url), daemon=True)
        self._thread.start()

    def close(self):
        self._closed.set()
        self._thread.join(10)

    def _run(self, clips, url):
        while not self._closed.is_set():
            try:
                self._publish(clips, url)
            except (av.FFmpegError, OSError):
                self.publishing.clear()
                self._closed.wait(0.1)

    def _publish(self, clips, url):
        with av.open(url, "w", "rtsp", options={"rtsp_transport": "tcp"}) as output:
            with av.open(str(clips[0])) as first:
                stream = output.add_stream_from_template(first.streams.video[0])
            started_s = time.monotonic()
            for time_s, packet in _looped(clips):
                if self._closed.wait(max(0, started_s + time_s - time.monotonic())):
                    return
                packet.stream = stream
                output.mux(packet)
                self.publishing.set()


def _looped(clips):
    """Packets for ever, restamped to follow on, each with the time at which it is due."""
    end_s = 0.0
    while True:
        for clip in clips:
            with av.open(str(clip)) as container:
                video, shift = container.streams.video[0], None
                for packet in container.demux(video):
                    if packet.size:
                        shift = round(end_s / float(video.time_base)) - packet.dts if shift is None else shift
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        due_s = float(packet.dts * video.time_base)
                        end_s = due_s + float(1 / video.average_rate)
                        yield due_s, packet
