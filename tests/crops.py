"""Striped stand-ins for people, and small ONNX files."""

import cv2
import numpy as np
import onnx
from onnx import helper, numpy_helper


def striped_person(person, shot=0, size_hw=(64, 32)):
    """Four bands of the person's own colours, in the shot's own light and noise."""
    bands = np.random.default_rng(person).uniform(30, 225, (4, 1, 3))
    random = np.random.default_rng([person, shot])
    pixels = cv2.resize(bands, size_hw[::-1], interpolation=cv2.INTER_NEAREST) * random.uniform(0.85, 1.1)
    return (pixels + random.normal(0, 8, pixels.shape)).clip(0, 255).astype(np.uint8)


def save_picture(path, pixels_rgb=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels_rgb = np.zeros((4, 2, 3), np.uint8) if pixels_rgb is None else pixels_rgb
    path.write_bytes(cv2.imencode(path.suffix, pixels_rgb[..., ::-1])[1].tobytes())
    return path


def write_people(folder, trained=8, tested=6):
    for person in range(1, trained + tested + 1):
        for shot in range(4):
            part = "train" if person <= trained else "gallery" if shot else "query"
            save_picture(
                folder / part / f"{person:04}_c{shot % 2 + 1}_{shot}.png", striped_person(person, shot)
            )
    return folder


def write_channel_means(path, shape=("N", 3, 32, 16), axes=(2, 3), metadata=None):
    """Somebody else's embedder: a crop's vector is the mean of each channel of its float input."""
    graph = helper.make_graph(
        [helper.make_node("ReduceMean", ["images", "axes"], ["features"], keepdims=0)],
        "means",
        [helper.make_tensor_value_info("images", onnx.TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("features", onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.array(axes), "axes")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)
    helper.set_model_props(model, metadata or {})
    onnx.save(model, path)
    return path
