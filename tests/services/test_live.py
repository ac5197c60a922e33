"""Live cameras, on a real RTSP server."""

import os
import signal

import psutil
import pytest

from reidstream.bus.cameras import read_cameras
from reidstream.simulation import write_site
from tests.rtsp import RtspServer, as_camera
from tests.sites import wait_for

PASSWORD = "hunter2-camera"


@pytest.fixture(scope="module")
def clips(videos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    return [as_camera(video, folder) for video in videos]


@pytest.fixture
def rtsp(tmp_path):
    server = RtspServer(tmp_path, password=PASSWORD)
    yield server
    server.close()


def is_state(deployment, name, state):
    return lambda: (camera := deployment.camera(name)) and camera.state == state and camera


def test_a_camera_comes_and_goes_while_the_others_carry_on(deployment, rtsp, clips, tmp_path):
    (tmp_path / "other").mkdir()
    with RtspServer(tmp_path / "other") as other:
        other.feed(clips[1])
        deployment.start_workers()
        wrong = rtsp.url("cam", password=f"{PASSWORD}-wrong")
        decoder = deployment.start(
            "decoder", f"door={rtsp.url('cam')}", f"yard={other.url('cam')}", f"locked={wrong}"
        )
        wait_for(is_state(deployment, "door", "offline"), what="a camera that is absent at the start")
        rtsp.start()
        rtsp.feed(clips[0])
        wait_for(is_state(deployment, "door", "online"))
        wait_for(lambda: "password" in deployment.camera("locked").cause)
        for fail, mend in ((rtsp.stop, rtsp.start), (rtsp.freeze, rtsp.thaw)):
            fail()
            wait_for(is_state(deployment, "door", "offline"))
            mend()
            wait_for(is_state(deployment, "door", "online"))
        assert [event.type for event in deployment.events(types="camera", cameras="yard")][
            -1
        ] == "camera.online"
        shown = " ".join(psutil.Process(decoder.pid).cmdline())
        assert deployment.stop(decoder) == 0
    door = [event.type for event in deployment.events(types="camera", cameras="door")]
    assert door.count("camera.online") >= 3
    assert deployment.camera("door").cause == "stopped"
    assert len(deployment.events(types="track.started")) == len(deployment.events(types="track.ended"))
    stored = b"".join(path.read_bytes() for path in deployment.redis.folder.rglob("*.aof"))
    assert b"camera.offline" in stored
    assert PASSWORD not in shown + deployment.log + stored.decode("latin-1")


def test_without_embedders_frames_are_dropped_and_nothing_piles_up(deployment, rtsp, clips):
    rtsp.start()
    rtsp.feed(clips[0])
    deployment.start("tracker"), deployment.start("linker")
    decoder = deployment.start("decoder", f"door={rtsp.url('cam')}")

    def dropped_many():
        status = deployment.client.status()
        assert status.backlog["frames"] <= 4
        return status.cameras and status.cameras[0].dropped > 15

    wait_for(dropped_many)
    assert "no embedder is running" in deployment.client.status().problems
    deployment.start("embedder")
    wait_for(lambda: deployment.events(types="track.started"))
    decoder.send_signal(signal.SIGKILL)
    assert wait_for(is_state(deployment, "door", "offline")).cause == "its decoder is gone"
    assert deployment.command("remove", "door").returncode == 0
    assert deployment.client.status().cameras == []


def test_cameras_are_added_and_removed_by_saving_the_sites_file(deployment, rtsp, clips, tmp_path):
    def save(text):
        (tmp_path / "new.toml").write_text(text)
        os.replace(tmp_path / "new.toml", tmp_path / "site.toml")  # noqa: PTH105

    rtsp.start()
    rtsp.feed(clips[0])
    door, yard = (f'cameras.{name} = "{rtsp.url("cam")}"\n' for name in ("door", "yard"))
    save(door)
    deployment.start_workers()
    deployment.start("decoder", "--config", tmp_path / "site.toml")
    wait_for(is_state(deployment, "door", "online"))
    save(door + "camras.yard = 1")
    wait_for(lambda: "Did you mean cameras? The cameras stay as they were." in deployment.log)
    clip = write_site(tmp_path / "clip", cameras=1, walkers=1, duration_s=2)[0]
    save(door + yard + f'cameras.clip = "{clip}"')
    wait_for(is_state(deployment, "yard", "online"))
    wait_for(is_state(deployment, "clip", "finished"), what="a file beside live cameras")
    assert read_cameras(deployment.site)["door"].epoch == 1
    save(yard)
    wait_for(lambda: [camera.name for camera in deployment.client.status().cameras] == ["yard"])
    wait_for(lambda: deployment.events(types="camera.offline", cameras="door")[-1].cause == "removed")
