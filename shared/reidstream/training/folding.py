"""Batch norms folded into their convolutions, as in an ONNX file, and taken out again."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from reidstream.errors import ReidstreamError
from reidstream.training.resnet import USUAL_KERNEL_SIZE, resize_blocks


def fold_norms(network: nn.Module) -> None:
    for parent, name, norm_name in _followed_by(network.eval(), nn.BatchNorm2d):
        parent.add_module(name, fuse_conv_bn_eval(getattr(parent, name), getattr(parent, norm_name)))
        parent.add_module(norm_name, nn.Identity())


@torch.no_grad()
def unfold_norms(network: nn.Module, images: Tensor) -> None:
    """The same function, with norms that hold the statistics of `images`. They let it learn at high rates."""
    places = list(_followed_by(network.eval(), nn.Identity))
    seen: dict[nn.Module, tuple[Tensor, Tensor]] = {}

    def note(convolution: nn.Module, _: object, maps: Tensor) -> None:
        seen[convolution] = torch.var_mean(maps, (0, 2, 3))

    hooks = [getattr(parent, name).register_forward_hook(note) for parent, name, _ in places]
    network(images)
    for hook, (parent, name, norm_name) in zip(hooks, places, strict=True):
        hook.remove()
        variance, mean = seen[convolution := getattr(parent, name)]
        factor = USUAL_KERNEL_SIZE / convolution.weight.std((1, 2, 3)).clamp(min=1e-6)
        norm = nn.BatchNorm2d(len(mean), device=mean.device).eval()
        norm.running_mean, norm.running_var = (mean - convolution.bias) * factor, variance * factor**2
        norm.weight.copy_((norm.running_var + norm.eps).sqrt() / factor)
        norm.bias.copy_(mean)
        convolution.weight *= factor[:, None, None, None]
        convolution.bias = None
        parent.add_module(norm_name, norm)


def load_onnx(network: nn.Module, path: Path) -> None:
    """Give `network` the weights of its export, in 8 bits or not, so that no checkpoint needs to be kept."""
    try:
        weights = _onnx_weights(onnx.load(path).graph)
        # The export of a network that calls its backbone's parts lacks the backbone's name.
        weights = {
            name if name.split(".")[0] in dict(network.named_children()) else f"backbone.{name}": value
            for name, value in weights.items()
        }
        resize_blocks(network, weights)
        fold_norms(network)
        network.load_state_dict(weights)
    except Exception:  # protobuf's errors, the disk's, and any mismatch of names or shapes
        raise ReidstreamError(f"{path}: not a file of this network that `reidstream export` wrote") from None


def _followed_by(network: nn.Module, kind: type[nn.Module]) -> Iterator[tuple[nn.Module, str, str]]:
    for parent in list(network.modules()):
        for (name, first), (next_name, second) in pairwise(list(parent.named_children())):
            if isinstance(first, nn.Conv2d) and isinstance(second, kind):
                yield parent, name, next_name


def _onnx_weights(graph: onnx.GraphProto) -> dict[str, Tensor]:
    stored = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    makers = {node.output[0]: node for node in graph.node}

    def value_of(name: str) -> Tensor:
        if name in stored:
            return stored[name]
        whole_numbers, *scale = map(value_of, makers[name].input)  # dequantised, or a shared tensor's alias
        return whole_numbers * scale[0].view(-1, *[1] * (whole_numbers.ndim - 1)) if scale else whole_numbers

    weights: dict[str, Tensor] = {}
    for node in graph.node:
        # As in /network/backbone/layer1/layer1.0/conv1/Conv, where a list's name comes twice.
        parts = node.name.split("/")[2:]
        module = ".".join(part for part, after in pairwise(parts) if not after.startswith(f"{part}."))
        if node.op_type in ("Conv", "InstanceNormalization", "BatchNormalization"):
            names = ("weight", "bias", "running_mean", "running_var")
            weights |= {
                f"{module}.{name}": value_of(at) for name, at in zip(names, node.input[1:], strict=False)
            }
        elif node.op_type == "MatMul":
            weights[f"{module}.weight"] = value_of(node.input[1]).T
        elif node.op_type == "Mul" and module.startswith("restyle"):
            weights[f"{module}.kept"] = value_of(node.input[1]).flatten()
    return weights
