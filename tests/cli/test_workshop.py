"""From a folder of crops to a model in use, through the commands."""

import json
import shutil
import sys

import cv2
import numpy as np
import pytest
import torch

from reidstream.appearance import load_embedder, published
from reidstream.evaluation.datasets import load_dataset
from reidstream.evaluation.explain import RIGHT_RGB, WRONG_RGB
from reidstream.training.embedder.networks import build_network, load_checkpoint
from reidstream.training.export import FromPixels
from reidstream_services.cli import main
from tests.crops import save_picture, striped_person, write_people

CROPS = [striped_person(person, size_hw=(128, 64)) for person in range(50, 54)]


def command(*arguments):
    """In this process, so that torch is imported once. Returns the exit code."""
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ended:
        patch.setattr(sys, "argv", ["reidstream", *map(str, arguments)])
        main()
    return ended.value.code or 0


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    return write_people(tmp_path_factory.mktemp("people"))


@pytest.fixture(scope="module")
def checkpoint(people, tmp_path_factory):
    out = tmp_path_factory.mktemp("model") / "new" / "model.pt"
    assert command("train", people, "--pretrained", "none", "--batch", 16, "--steps", 24, "--out", out) == 0
    return out


@pytest.fixture(scope="module")
def model(people, checkpoint):
    out = checkpoint.with_suffix(".onnx")
    assert command("export", checkpoint, "--int8", people, "--calibrate", people, "--out", out) == 0
    return out


def test_eight_bit_file_gives_the_checkpoints_vectors_and_is_calibrated(checkpoint, model):
    embedder = load_embedder(str(model))
    expected = FromPixels(load_checkpoint(checkpoint))(torch.from_numpy(np.stack(CROPS))).detach()
    assert torch.cosine_similarity(expected, torch.from_numpy(embedder.embed(CROPS))).min() > 0.98
    assert embedder.calibration.same_mean > 0.5


def test_trained_model_finds_people_that_it_never_saw(people, model, capsys):
    assert command("eval", people, "--embedder", model, "--centre", "--rerank", "--expand") == 0
    report = json.loads(capsys.readouterr().out)
    assert report["rank1"] > 80
    assert report["reranked"]["mAP_gain"] == pytest.approx(
        report["reranked"]["mAP"] - report["mAP"], abs=0.01
    )


def test_calibrating_again_keeps_the_gallery_valid(model, tmp_path):
    others = write_people(tmp_path / "others", trained=0, tested=4)
    assert command("export", model, "--calibrate", others, "--out", tmp_path / "again.onnx") == 0
    before, after = load_embedder(str(model)), load_embedder(str(tmp_path / "again.onnx"))
    assert before.fingerprint == after.fingerprint
    assert before.calibration != after.calibration


def test_pupil_comes_to_agree_with_its_teacher(people, checkpoint, tmp_path):
    options = ("--pretrained", "none", "--batch", 8, "--steps", 20, "--seed", 1, "--sampler", "random")
    assert command("train", people, "--teacher", checkpoint, *options, "--out", tmp_path / "pupil.pt") == 0
    crops = torch.from_numpy(np.stack([striped_person(person, size_hw=(128, 64)) for person in range(1, 9)]))
    vectors = (FromPixels(load_checkpoint(path))(crops) for path in (checkpoint, tmp_path / "pupil.pt"))
    assert torch.cosine_similarity(*vectors).mean() > 0.15  # unrelated networks give 0 ± 0.05


def test_explanation_marks_right_and_wrong_over_activation_maps(people, model, tmp_path):
    assert command("explain", people, "--embedder", model, "--queries", 2, "--top", 5, "--out", tmp_path) == 0
    first, _ = (cv2.imread(str(path), cv2.IMREAD_COLOR_RGB) for path in sorted(tmp_path.iterdir()))
    frames = [tuple(column[0, 0]) for column in np.hsplit(first, 6)[1:]]
    assert frames == [RIGHT_RGB] * 2 + [WRONG_RGB] * 3
    assert len(first) > 2 * 192


def test_embed_names_every_picture_by_its_path(tmp_path):
    for name, pixels in {"b/é 1.PNG": CROPS[0], "a.png": CROPS[1]}.items():
        save_picture(tmp_path / "in" / name, pixels)
    (tmp_path / "in" / "notes.txt").touch()
    assert command("embed", tmp_path / "in", "--embedder", "histogram", "--out", tmp_path / "vectors") == 0
    saved = np.load(tmp_path / "vectors")
    assert saved["names"].tolist() == ["a.png", "b/é 1.PNG"]
    assert (saved["vectors"] == load_embedder("histogram").embed([CROPS[1], CROPS[0]])).all()


def test_osnet_is_converted_once_from_the_hubs_file(tmp_path, monkeypatch):
    network = build_network("osnet-x1.0").eval()
    torch.save(network.state_dict(), tmp_path / "osnet.pth")
    downloads = [tmp_path / "osnet.pth"]
    monkeypatch.setattr(published, "hub_file", lambda *_: downloads.pop())
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    published.osnet_file()
    crop = striped_person(1, size_hw=(256, 128))
    expected = torch.nn.functional.normalize(FromPixels(network)(torch.from_numpy(crop[None]))).detach()
    assert load_embedder("osnet").embed([crop]) == pytest.approx(expected.numpy(), abs=1e-4)


@pytest.fixture
def true_tracks(videos, tmp_path):
    (tmp_path / "run").mkdir()
    for video in videos:
        shutil.copy(video.with_suffix(".gt.txt"), tmp_path / "run" / f"{video.stem}.txt")
    return tmp_path / "run"


def test_runs_tracks_become_a_data_set_whose_tested_people_are_held_out(videos, true_tracks, tmp_path):
    assert command("crops", true_tracks, *videos, "--out", tmp_path / "set") == 0
    dataset = load_dataset(tmp_path / "set")
    trained, asked = ({one.person for one in part} for part in (dataset.train, dataset.query))
    assert (len(trained), len(asked), trained & asked) == (3, 1, set())
    assert {one.camera for one in dataset.gallery} == {video.stem for video in videos}


def test_ids_that_differ_between_cameras_fail_the_site_score_only(videos, true_tracks, capsys):
    path = true_tracks / f"{videos[0].stem}.txt"
    np.savetxt(path, np.loadtxt(path, delimiter=",") + np.eye(9)[1] * 100, "%g", ",")
    assert command("eval", videos[0].parent, "--tracks", true_tracks) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["per_camera"]["IDF1"] == 100 > 80 > report["site"]["IDF1"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("train {people} --arch vgg --out {out}", "unknown architecture"),
        ("train {people} --loss hinge --out {out}", "unknown loss"),
        ("train {people} --pretrained nothing.pt --out {out}", "no such weights file"),
        ("train {people} --out {people}", "is a folder"),
        ("export {people}/query/0009_c1_0.png --out {out}", "not a file of plain weights"),
        ("export {checkpoint} --out {checkpoint}", "must end in .onnx"),
        ("eval {people}/nowhere", "no such folder"),
        ("eval {people} --rerank --detector motion", "one thing at a time"),
        ("embed {people}/nowhere --out {out}", "no such folder"),
        ("embed {people} --out {checkpoint}/under-a-file.npz", "cannot write"),
        ("crops {people} a.mp4 --out {people}", "not an empty folder"),
    ],
)
def test_mistake_gets_one_line_and_no_file(people, checkpoint, tmp_path, capsys, arguments, complaint):
    places = {"people": people, "checkpoint": checkpoint, "out": tmp_path / "out.onnx"}
    assert command(*(word.format(**places) for word in arguments.split())) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert complaint in line
    assert not places["out"].exists()
