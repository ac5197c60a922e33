import subprocess
import sys

import numpy as np
import pytest

from reidstream.errors import ReidstreamError
from reidstream.inference.runtime import load_network
from tests.crops import write_channel_means

DEVICES = ("cpu", "onnxruntime")


@pytest.mark.parametrize("device", DEVICES)
def test_network_runs_and_describes_itself(tmp_path, device):
    metadata = {"calibration": '{"mean": [0.5, 1e-3], "note": "two words"}', "pixels": "12"}
    network = load_network(write_channel_means(tmp_path / "modèle 1.onnx", metadata=metadata), device)
    batch = np.random.default_rng(0).random((2, 3, 32, 16))
    assert network(batch)[0] == pytest.approx(batch.mean((2, 3)), abs=1e-5)
    assert (network.metadata, network.input_shape) == (metadata, (None, 3, 32, 16))


def test_result_survives_the_next_call(tmp_path):
    network = load_network(write_channel_means(tmp_path / "model.onnx"))
    [first] = network(np.ones((1, 3, 32, 16)))
    network(np.zeros((1, 3, 32, 16)))
    assert first.tolist() == [[1, 1, 1]]


def test_absent_device_is_an_error_and_not_the_processor(tmp_path):
    with pytest.raises(ReidstreamError, match="device abacus is absent: this machine has cpu"):
        load_network(write_channel_means(tmp_path / "model.onnx"), "abacus")


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("content", [b"", b"version https://git-lfs.github.com/spec/v1\n"])
def test_file_that_is_no_model_is_refused_in_one_line(tmp_path, device, content):
    (tmp_path / "model.onnx").write_bytes(content)
    with pytest.raises(ReidstreamError, match=r"model\.onnx: not an ONNX model[^\n]*$"):
        load_network(tmp_path / "model.onnx", device)


def test_running_a_model_loads_neither_torch_nor_telemetry(tmp_path):
    script = (
        "import sys; from reidstream.appearance import *; load_embedder(sys.argv[1]); print(*sys.modules)"
    )
    model = write_channel_means(tmp_path / "model.onnx")
    loaded = subprocess.check_output([sys.executable, "-c", script, model], text=True).split()
    assert {"torch", "openvino_telemetry", "onnxruntime"}.isdisjoint(loaded)
