import cv2
import numpy as np
import pytest
import torch
from torch import nn

from reidstream.errors import ReidstreamError
from reidstream.inference.runtime import SHIPPED_MODELS, load_network
from reidstream.training.detector.network import load_person_network
from reidstream.training.detector.train import train_detector
from reidstream.training.embedder.networks import build_network, load_checkpoint
from reidstream.training.embedder.train import train_embedder
from reidstream.training.export import FromPixels
from reidstream.training.loop import Run
from reidstream.training.resnet import BasicBlock
from reidstream.training.slimming import slimmed

DETECTOR, EMBEDDER = SHIPPED_MODELS / "detector.onnx", SHIPPED_MODELS / "embedder.onnx"


def inner_widths(network):
    return [block.conv1.out_channels for block in network.modules() if isinstance(block, BasicBlock)]


def patches(seed):
    colours = np.random.default_rng(seed).integers(0, 256, (4, 2, 3), np.uint8)
    return cv2.resize(colours, (64, 128), interpolation=cv2.INTER_NEAREST)


@torch.no_grad()
def test_dropping_channels_that_repeat_others_changes_nothing():
    torch.manual_seed(0)
    network = build_network("compact").eval()
    for block in network.modules():
        if isinstance(block, BasicBlock):
            block.conv1.weight[1::2] = 3 * block.conv1.weight[::2]
            nn.init.ones_(block.bn2.weight)
    slim = slimmed(network, [0.5] * 4, torch.randn(16, 3, 128, 64))
    assert inner_widths(slim) == [width // 2 for width in inner_widths(network)]
    unseen = torch.randn(2, 3, 128, 64)
    assert (slim(unseen) - network(unseen)).norm() < 0.002 * network(unseen).norm()


def test_the_shipped_embedder_turns_back_into_the_same_network():
    pixels = patches(0)[None]
    with torch.no_grad():
        rebuilt = FromPixels(load_checkpoint(EMBEDDER))(torch.from_numpy(pixels))
    assert torch.cosine_similarity(rebuilt, torch.from_numpy(load_network(EMBEDDER)(pixels)[0])) > 0.98


def test_a_slimmed_detector_trains_and_loads_at_its_own_widths(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), patches(0))
    (tmp_path / "a.txt").write_text("0 0.5 0.5 0.5 0.8")
    train_detector([tmp_path], Run(tmp_path / "slim.pt", steps=1), None, DETECTOR, 2, (1, 1, 1, 0.25))
    wide = inner_widths(load_person_network(DETECTOR))
    assert inner_widths(load_person_network(tmp_path / "slim.pt")) == [*wide[:-2], 64, 64]


def test_a_slimmed_embedder_trains_and_loads_at_its_own_widths(tmp_path):
    (tmp_path / "train").mkdir()
    for number in range(8):
        cv2.imwrite(str(tmp_path / "train" / f"{number}_c1_0.png"), patches(number))
    run = Run(tmp_path / "slim.pt", steps=1)
    train_embedder([tmp_path], run, teacher=EMBEDDER, batch=8, sampler="random", slim=(0.01,) * 4)
    assert set(inner_widths(load_checkpoint(run.out))) == {16}


def test_what_cannot_be_slimmed_is_refused(tmp_path):
    run, images = Run(tmp_path / "slim.pt", steps=1), torch.zeros(1, 3, 128, 64)
    with pytest.raises(ReidstreamError, match="needs a --teacher"):
        train_detector([tmp_path], run, None, slim=(0.5,) * 4)
    with pytest.raises(ReidstreamError, match="needs a --teacher"):
        train_embedder([tmp_path], run, slim=(0.5,) * 4)
    with pytest.raises(ReidstreamError, match="above 0 and at most 1"):
        slimmed(build_network("compact"), (1, 1, 1, 2), images)
    with pytest.raises(ReidstreamError, match="only the detector and the compact embedder"):
        slimmed(build_network("osnet-x0.25"), (1,) * 4, images)
    with pytest.raises(ReidstreamError, match="not a file of this network"):
        load_person_network(EMBEDDER)
