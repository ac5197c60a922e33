"""Torch modules to ONNX files that carry their own description, optionally in 8 bits."""

import logging
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from reidstream.inference import runtime
from reidstream.inference.runtime import IMAGENET_DEVIATION, IMAGENET_MEAN
from reidstream.outputs import replacing


class Normalise(nn.Module):
    """(N, 3, H, W) RGB in [0, 255] to what ImageNet networks expect."""

    mean: Tensor
    scale: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor(IMAGENET_MEAN).view(1, 3, 1, 1), persistent=False)
        deviation = 255 * torch.tensor(IMAGENET_DEVIATION).view(1, 3, 1, 1)
        self.register_buffer("scale", 1 / deviation, persistent=False)

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels - self.mean) * self.scale


class FromPixels(nn.Module):
    """Lets an ImageNet-normalised network take (N, H, W, 3) 8-bit RGB as it is."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.network = network

    def forward(self, pixels: Tensor) -> Any:
        return self.network(self.normalise(pixels.permute(0, 3, 1, 2).float()))


def export_onnx(
    module: nn.Module,
    example: Tensor,
    path: Path,
    metadata: Mapping[str, str],
    *,
    outputs: Sequence[str] = ("output",),
    free_axes: Sequence[int] = (),
    samples: Iterable[runtime.Tensor] | None = None,
    kept_in_float: Sequence[str] = (),
) -> None:
    """Write `module` for inputs like `example`, of any size along `free_axes`.

    With `samples`, typical inputs that set the ranges, it is quantised to 8 bits, but for the
    nodes whose names hold one of `kept_in_float` (a node's name holds its module's, as `/head/`).
    """
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracing exporter is deprecated, but needs no further package
        draft = Path(folder) / "draft.onnx"
        torch.onnx.export(
            module.eval(),
            (example,),
            draft,
            input_names=["pixels"],
            output_names=list(outputs),
            dynamic_axes={"pixels": {axis: f"axis{axis}" for axis in free_axes}},
            opset_version=17,
            dynamo=False,
        )
        if samples is not None:
            _quantise(draft, samples, kept_in_float)
        model = onnx.load(draft)
    _write(model, path, metadata)


def write_metadata(source: Path, out: Path, metadata: Mapping[str, str]) -> None:
    """Copy an ONNX file, adding to what it says about itself."""
    model = onnx.load(source)
    _write(model, out, {entry.key: entry.value for entry in model.metadata_props} | dict(metadata))


def _write(model: onnx.ModelProto, path: Path, metadata: Mapping[str, str]) -> None:
    onnx.helper.set_model_props(model, dict(metadata))
    with replacing(path) as draft:
        draft.write_bytes(model.SerializeToString())


def _quantise(path: Path, samples: Iterable[runtime.Tensor], kept_in_float: Sequence[str]) -> None:
    from onnxruntime import quantization

    feeds = ({"pixels": sample} for sample in samples)

    class Reader:
        def get_next(self) -> dict[str, runtime.Tensor] | None:
            return next(feeds, None)

    nodes = onnx.load(path).graph.node
    # Sums before the first convolution are preprocessing; rounding them would only add noise.
    first = next(index for index, node in enumerate(nodes) if node.op_type == "Conv")
    excluded = [
        node.name
        for index, node in enumerate(nodes)
        if index < first or any(part in node.name for part in kept_in_float)
    ]
    logging.disable(logging.WARNING)  # it advises a preprocessing step that the exporter has already done
    try:
        quantization.quantize_static(
            path,
            path,
            Reader(),
            op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool"],
            nodes_to_exclude=excluded,
            per_channel=True,
            # Weights of 7 bits: without VNNI, a pair of full-range products overflows 16 bits.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.1},
        )
    finally:
        logging.disable(logging.NOTSET)
