"""Run an ONNX file: OpenVINO on the processor, ONNX Runtime on other devices."""

import hashlib
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from reidstream.errors import ReidstreamError
from reidstream.extras import needs_extra
from reidstream.inference.kept import compile_once

# Both runtimes send telemetry unless told otherwise before they are imported.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

SHIPPED_MODELS = Path(__file__).parent / "models"
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)
MOST_SHAPES = 16  # kept compiled, at about 10 MB each

Tensor: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Shape: TypeAlias = tuple[int, ...]
Run: TypeAlias = Callable[[Tensor], list[Tensor]]


@dataclass(frozen=True)
class Network:
    """A compiled model with one input. Not for use from two threads at once."""

    run: Run
    metadata: dict[str, str]
    input_shape: tuple[int | None, ...]  # None where any size will do
    input_dtype: np.dtype[Any]

    def __call__(self, batch: Tensor) -> list[Tensor]:
        return self.run(np.ascontiguousarray(batch, self.input_dtype))


def load_network(path: Path | str, device: str = "cpu", threads: int = 1) -> Network:
    """`cpu` is OpenVINO. `onnxruntime` is that runtime on the processor; `cuda:1` and such, on others."""
    path = Path(path)
    if not path.is_file():
        raise ReidstreamError(f"{path}: no such model file")
    try:
        return _load_openvino(path, threads) if device == "cpu" else _load_onnxruntime(path, device, threads)
    except ReidstreamError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        cause = str(error).strip().rpartition("\n")[2]
        raise ReidstreamError(f"{path}: not an ONNX model with one input that can be run ({cause})") from None


def _load_openvino(path: Path, threads: int) -> Network:
    # The package would import its model converter, which is slow to load and reports its import home.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    core = openvino.Core()
    model = core.read_model(content := path.read_bytes())
    digest = hashlib.sha256(content).hexdigest() if path.parent == SHIPPED_MODELS else None
    [port] = model.inputs
    shape = tuple(side.get_length() if side.is_static else None for side in port.partial_shape)
    facts = model.get_rt_info()
    metadata = {key: value.astype(str) for key, value in dict(facts.items()).get("framework", {}).items()}
    settings = {
        "INFERENCE_NUM_THREADS": threads,
        "NUM_STREAMS": 1,
        # Pinned, every process of a pool would choose the same core.
        "ENABLE_CPU_PINNING": False,
        # The default is bfloat16 where the processor has it, so results would differ between hosts.
        "INFERENCE_PRECISION_HINT": "f32",
    }

    def shaped(fixed: Shape | None) -> Any:
        copy = model.clone()
        if fixed:
            copy.reshape(fixed)
        return copy

    @lru_cache(MOST_SHAPES)
    def compiled(fixed: Shape | None) -> Run:
        if digest:  # only the shipped files, so that the cache stays small
            ready = compile_once(core, lambda: shaped(fixed), settings, f"{digest} {fixed}")
        else:
            ready = core.compile_model(shaped(fixed), "CPU", settings)
        request = ready.create_infer_request()
        return lambda batch: list(request.infer(batch, share_inputs=True).to_tuple())

    def run_by_shape(batch: Tensor) -> list[Tensor]:
        return compiled(batch.shape)(batch)

    # Our detector meets only a few shapes, and compiling for each saves 1 ms a call.
    run = run_by_shape if metadata.get("kind") == "detector" else compiled(None)
    return Network(run, metadata, shape, np.dtype(port.element_type.to_dtype()))


def _load_onnxruntime(path: Path, device: str, threads: int) -> Network:
    with needs_extra("onnxruntime", f"device {device}"):
        import onnxruntime

    kind, _, index = device.partition(":")
    providers = {
        name.removesuffix("ExecutionProvider").lower().replace("cpu", "onnxruntime"): name
        for name in onnxruntime.get_available_providers()
        if name != "AzureExecutionProvider"  # a remote service, not a device
    }
    if kind not in providers:
        raise ReidstreamError(f"device {device} is absent: this machine has cpu, {', '.join(providers)}")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    provider = (providers[kind], {"device_id": index} if index else {})
    session = onnxruntime.InferenceSession(path, options, [provider])
    if providers[kind] not in session.get_providers():  # it falls back to the processor by itself
        raise ReidstreamError(f"device {device} did not start: check its driver")
    [port] = session.get_inputs()
    element = port.type.removeprefix("tensor(").removesuffix(")")
    return Network(
        lambda batch: list(session.run(None, {port.name: batch})),
        dict(session.get_modelmeta().custom_metadata_map),
        tuple(side if isinstance(side, int) else None for side in port.shape),
        np.dtype("float32" if element == "float" else element),
    )
