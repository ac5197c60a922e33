import pytest
import torch

from benchmarks.embedder_torchreid import numbers_for, probe
from reidstream.errors import ReidstreamError
from reidstream.training.embedder.layers import InstanceNorm
from reidstream.training.embedder.networks import build_network
from reidstream.training.resnet import ResNet, with_small_kernels


# The digests are of Torchreid's own outputs, as benchmarks/embedder_torchreid.py prints them.
@pytest.mark.parametrize(
    ("architecture", "digest"),
    [("osnet-x0.25", 0.16575), ("osnet-ibn-x1.0", -0.34941), ("osnet-ain-x1.0", -0.41876), ("mlfn", 2.42863)],
)
def test_network_gives_torchreids_output_for_the_same_weights(architecture, digest):
    network = build_network(architecture).eval()
    network.load_state_dict(
        {name: numbers_for(name, value.shape) for name, value in network.state_dict().items()}
    )
    with torch.no_grad():
        vectors = network(probe())
    assert (vectors * numbers_for("digest", vectors.shape)).sum().item() == pytest.approx(digest, abs=1e-3)


@pytest.mark.parametrize("architecture", ["dinov2", "osnet-ain-x0.25", "mudeep"])
def test_every_weight_takes_part_in_the_vector(architecture):
    network = build_network(architecture)
    vectors, maps = network.look(torch.randn(2, 3, *network.size_hw))
    vectors.sum().backward()
    assert vectors.shape == (2, network.dimension)
    assert maps.shape[2] > maps.shape[3] > 1
    assert [name for name, value in network.named_parameters() if value.grad is None] == []


def test_instance_norm_is_the_same_in_training_and_in_use():
    norm, maps = InstanceNorm(4), 3 * torch.randn(2, 4, 6, 5) + 1
    torch.nn.init.normal_(norm.weight), torch.nn.init.normal_(norm.bias)
    torch.testing.assert_close(norm.train()(maps), norm.eval()(maps))


def test_torchreid_checkpoint_loads_and_another_networks_is_refused(tmp_path):
    theirs, ours = build_network("osnet-x0.25"), build_network("osnet-x0.25")
    weights = theirs.state_dict() | {"classifier.weight": torch.ones(751, 512)}
    torch.save(
        {"state_dict": {f"module.{name}": value for name, value in weights.items()}}, tmp_path / "a.pth"
    )
    ours.load_pretrained(tmp_path / "a.pth")
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
    with pytest.raises(ReidstreamError, match="another network's weights"):
        build_network("osnet-x0.5").load_pretrained(tmp_path / "a.pth")


def test_checkpoint_that_holds_more_than_weights_is_refused(tmp_path):
    torch.save(torch.nn.Linear(1, 1), tmp_path / "pickled.pth")
    with pytest.raises(ReidstreamError, match="not a file of plain weights"):
        build_network("osnet-x0.25").load_pretrained(tmp_path / "pickled.pth")


def test_shrinking_large_kernels_keeps_what_the_network_computes():
    network, images = ResNet((1, 1)).eval(), torch.randn(1, 3, 32, 32)
    for kernel in (value for value in network.parameters() if value.ndim == 4):
        torch.nn.init.normal_(kernel, std=0.2)
    before = network(images)[-1]
    network.load_state_dict(with_small_kernels(network.state_dict()))
    assert network.layer2[0].downsample[0].weight.std() < 0.05
    assert (network(images)[-1] - before).norm() < 0.01 * before.norm()
