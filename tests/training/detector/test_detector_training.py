import cv2
import numpy as np
import pytest
import torch

from reidstream.detection import load_detector
from reidstream.evaluation.average_precision import Truth
from reidstream.evaluation.boxed_pictures import BoxedPicture
from reidstream.inference.runtime import SHIPPED_MODELS, load_network
from reidstream.training.detector.atlas import Atlas
from reidstream.training.detector.degrade import degrade
from reidstream.training.detector.export import export_detector
from reidstream.training.detector.loss import assign, detection_loss
from reidstream.training.detector.mosaic import draw_mosaics
from reidstream.training.detector.network import load_person_network
from reidstream.training.detector.train import train_detector
from reidstream.training.export import FromPixels
from reidstream.training.loop import Run
from reidstream.video.pictures import decode_picture
from reidstream.video.reader import read_frames
from reidstream.video.source import parse_source

PLACES = torch.tensor([[20.0, 40], [24, 44], [120, 40], [220, 40]])
PERSON, DOUBTFUL = [10.0, 10, 40, 90], [110.0, 10, 140, 90]
TRUTH = torch.tensor([[[*PERSON, 1], [*DOUBTFUL, 0], *[[0] * 5] * 8]])


def red_figure_on_blue():
    picture_rgb = np.full((200, 300, 3), (0, 0, 255), np.uint8)
    picture_rgb[40:140, 60:100] = (255, 0, 0)
    return BoxedPicture(picture_rgb, Truth(np.array([[60, 40, 100, 140]])))


def test_boxes_follow_their_people_through_mosaics_and_pasting():
    torch.manual_seed(0)
    cut_out = np.full((100, 40, 3), (255, 0, 0), np.uint8)
    pasted = BoxedPicture(cut_out, Truth(np.array([[0, 0, 40, 100]])), cut_out[..., 0].copy())
    atlases = (Atlas([picture], torch.device("cpu")) for picture in (red_figure_on_blue(), pasted))
    images, boxes = draw_mosaics(*atlases, 8)
    assert boxes[..., 4].sum() > 10
    for image, rows in zip(images, boxes.round().long().tolist(), strict=True):
        red = (image[0] > 200) & (image[2] < 50)
        unboxed = red.clone()
        for left, top, right, bottom, is_person in rows:
            assert not is_person or red[top:bottom, left:right].float().mean() > 0.6
            unboxed[top:bottom, left:right] = False
        assert unboxed.sum() <= 0.1 * red.sum()


def test_a_gpu_and_a_processor_paint_the_same_mosaics(monkeypatch):
    atlas = Atlas([red_figure_on_blue()], torch.device("cpu"))
    torch.manual_seed(0)
    warped, _ = draw_mosaics(atlas, None, 2)
    monkeypatch.setattr(Atlas, "_warp", Atlas._gather)
    torch.manual_seed(0)
    gathered, _ = draw_mosaics(atlas, None, 2)
    assert ((warped - gathered).abs() > 8).float().mean() < 0.02


def test_degrading_changes_light_and_colour_but_moves_nothing():
    torch.manual_seed(0)
    images = torch.full((16, 3, 64, 64), 40.0)
    images[..., 32:] = 200
    degraded = degrade(images)
    assert 0 <= degraded.min() < degraded.max() <= 255
    assert degraded.mean((1, 2, 3)).std() > 10
    assert (degraded[..., 34].mean((1, 2)) > degraded[..., 29].mean((1, 2))).all()


def guesses(*first):
    boxes = torch.tensor([[*first, DOUBTFUL, *[[200.0, 0, 240, 80]] * 9]])
    return boxes, torch.cat([PLACES, PLACES[-1:].expand(8, 2)])


def test_the_cell_that_guesses_best_answers_for_a_person_and_doubtful_regions_do_not_count():
    boxes, places = guesses([10, 10, 40, 74], [10, 10, 40, 50])
    targets, wanted, counted = assign(boxes, torch.zeros(1, 12), places, TRUTH)
    assert targets[0, 0] == pytest.approx(0.8)
    assert 0 < targets[0, 1] < 0.1
    assert not targets[0, 2:].any()
    assert wanted[0, 0].tolist() == PERSON
    assert counted[0, :4].tolist() == [True, True, False, True]


def test_the_loss_vanishes_for_right_answers_and_not_for_a_false_alarm():
    boxes, places = guesses(PERSON, PERSON)
    logits = torch.tensor([[20.0, 20, 20, *[-20] * 9]])
    assert detection_loss(boxes, logits, places, TRUTH) < 0.01
    logits[0, 3] = 20
    assert detection_loss(boxes, logits, places, TRUTH) > 1


def test_a_trained_checkpoint_exports_to_a_file_that_detects(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), red_figure_on_blue().picture_rgb)
    (tmp_path / "a.txt").write_text("0 0.267 0.45 0.133 0.5")
    train_detector([tmp_path], Run(tmp_path / "first.pt", steps=1), "none", batch=1)
    export_detector(tmp_path / "first.pt", tmp_path / "detector.onnx", [], int8=False)
    boxes, scores = load_detector(str(tmp_path / "detector.onnx")).detect(np.zeros((90, 70, 3), "u1"))
    assert boxes.shape == (len(scores), 4)


def test_the_shipped_file_turns_back_into_the_same_network(site_data):
    picture = next(read_frames(parse_source(str(site_data / "street/stadtmitte.mp4"))))
    pixels = cv2.resize(decode_picture(picture.jpeg()), (320, 256))[None]
    [[answers]] = load_network(SHIPPED_MODELS / "detector.onnx")(pixels)
    with torch.no_grad():
        [rebuilt] = FromPixels(load_person_network(SHIPPED_MODELS / "detector.onnx"))(
            torch.from_numpy(pixels)
        )
    people = answers[4] > 0
    assert people.sum() > 5
    assert np.abs(rebuilt.numpy() - answers)[:, people].mean() < 0.1
