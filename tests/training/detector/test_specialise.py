import cv2
import numpy as np
import pytest

from reidstream.detection import load_detector
from reidstream.errors import ReidstreamError
from reidstream.training.detector import specialise as module
from reidstream.training.loop import Run
from reidstream.video.pictures import decode_picture
from reidstream.video.source import parse_source
from reidstream.video.writer import write_video


class RedThings:
    """Stands in for DETR, with something to teach that the shipped detector cannot know."""

    def detect(self, frame_rgb):
        red = (frame_rgb[..., 0] > 150) & (frame_rgb[..., 2] < 90)
        boxes = cv2.connectedComponentsWithStats(red.astype(np.uint8))[2][1:, :4].astype(float)
        return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]), np.ones(len(boxes))


def film(path, seconds, things=4):
    def frame(step):
        frame_rgb = np.full((224, 448, 3), 120, np.uint8)
        for thing in range(things):
            cv2.ellipse(
                frame_rgb, (30 + 100 * thing + step % 50, 110), (36, 16), 0, 0, 360, (230, 20, 20), -1
            )
        frame_rgb[:8, : step + 1] = 255
        return frame_rgb

    write_video(path, map(frame, range(5 * seconds)), (448, 224), 5)
    return parse_source(str(path))


@pytest.fixture(autouse=True)
def teacher(monkeypatch):
    monkeypatch.setattr(module, "BATCH", 2)
    monkeypatch.setattr(
        module, "load_detector", lambda name: RedThings() if name == "detr-r50" else load_detector(name)
    )


def test_a_detector_that_agrees_better_with_its_teacher_is_kept(tmp_path):
    source, out = film(tmp_path / "lobby.mp4", 6), tmp_path / "own.onnx"
    verdict = module.specialise([source], Run(out, 30, learning_rate=module.LEARNING_RATE * 4), frames=12)
    assert verdict.after > verdict.before + 10
    frame_rgb = decode_picture(module.sample_frames(source, 1)[0])
    assert len(load_detector(str(out)).detect(frame_rgb)[0]) >= 4


def test_one_that_gains_nothing_leaves_an_earlier_file_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "score_detector", lambda *_: 80.0)
    (out := tmp_path / "own.onnx").write_text("earlier")
    assert not module.specialise([film(tmp_path / "lobby.mp4", 6)], Run(out, 1), frames=12).kept
    assert out.read_text() == "earlier"


def test_the_sample_spans_a_recording_of_any_length(tmp_path):
    jpegs = module.sample_frames(film(tmp_path / "lobby.mp4", 20), 5)
    steps = [(decode_picture(jpeg)[3, :, 0] > 200).sum() for jpeg in jpegs]
    assert steps == pytest.approx([0, 25, 50, 75, 100], abs=15)


def test_footage_without_people_and_live_cameras_are_refused(tmp_path):
    run = Run(tmp_path / "own.onnx", 1)
    with pytest.raises(ReidstreamError, match="too few people"):
        module.specialise([film(tmp_path / "yard.mp4", 2, things=0)], run, frames=12)
    with pytest.raises(ReidstreamError, match="is live"):
        module.specialise([parse_source("door=rtsp://127.0.0.1:1/door")], run, frames=12)
