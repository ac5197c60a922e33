"""Networks whose batch norms are folded into their convolutions, as in an ONNX file."""

from itertools import pairwise
from pathlib import Path

import onnx
import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from reidstream.training.detector.network import PersonNetwork


def fold_norms(network: nn.Module) -> None:
    for parent in list(network.eval().modules()):
        for (name, convolution), (norm_name, norm) in pairwise(list(parent.named_children())):
            if isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                parent.add_module(name, fuse_conv_bn_eval(convolution, norm))
                parent.add_module(norm_name, nn.Identity())


def network_from_onnx(path: Path) -> PersonNetwork:
    """An exported detector, in 8 bits or not, ready to train further: no checkpoint needs to ship."""
    graph = onnx.load(path).graph
    stored = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    makers = {node.output[0]: node for node in graph.node}

    def value_of(name: str) -> torch.Tensor:
        if name in stored:
            return stored[name]
        whole_numbers, *scale = map(value_of, makers[name].input)  # dequantised, or a shared tensor's alias
        return whole_numbers * scale[0].view(-1, *[1] * (whole_numbers.ndim - 1)) if scale else whole_numbers

    weights = {}
    for node in graph.node:
        if node.op_type == "Conv":
            # As in /network/backbone/layer1/layer1.0/conv1/Conv, where a list's name comes twice.
            parts = node.name.split("/")[2:]
            module = ".".join(part for part, after in pairwise(parts) if not after.startswith(f"{part}."))
            weights[f"{module}.weight"], weights[f"{module}.bias"] = map(value_of, node.input[1:])
    network = PersonNetwork()
    fold_norms(network)
    network.load_state_dict(weights)
    return network
