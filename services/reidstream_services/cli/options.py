"""The flags that are settings, declared once for every command that takes them."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, TypeAlias

import typer

Flags: TypeAlias = dict[str, Any]  # by setting; None where the flag was not given

_FLAGS: dict[str, tuple[type, str, str]] = {
    "config": (str, "FILE", "The site's TOML file."),
    "site": (str, "NAME", "Sites share a Redis without meeting. [default: default]"),
    "redis": (str, "URL", "The Redis that keeps the gallery and the events."),
    "frames_redis": (str, "URL", "A Redis without persistence, for frames. [default: --redis]"),
    "retention_s": (float, "S", "Erase what is stored this long after its last write. [default: 86400]"),
    "rate_hz": (float, "HZ", "Frames analysed per second. [default: 5]"),
    "frame_size": (int, "PX", "Longest side of an analysed frame. [default: 960]"),
    "realtime": (bool, "", "Play files at their own pace."),
    "hardware_decoding": (str, "NAME", "Decode on cuda, vaapi, qsv or videotoolbox."),
    "embedders": (int, "N", "Embedder processes. [default: by cores and cameras]"),
    "detector": (str, "D", "default, motion, detr-r50 or FILE.onnx."),
    "embedder": (str, "E", "default, histogram[-128|-256|-512|-pose], osnet or FILE.onnx."),
    "classes": (str, "NAMES", "What to follow, comma-separated. [default: person]"),
    "device": (str, "NAME", "Where the models run: cpu (OpenVINO), onnxruntime, cuda... [default: cpu]"),
    "threads": (int, "N", "Threads of each embedder. [default: 1]"),
    "tracker": (str, "T", "default, sort, deepsort or botsort."),
    "host": (str, "HOST", "The api's address. Off loopback it needs REIDSTREAM_TOKEN. [default: 127.0.0.1]"),
    "port": (int, "PORT", "The api's port. [default: 8470]"),
}
SITE = ("config", "site", "redis", "frames_redis")
DECODING = ("rate_hz", "frame_size", "realtime", "hardware_decoding")
MODELS = ("detector", "embedder", "classes", "device", "threads")
EVERYTHING = tuple(_FLAGS)


def with_flags(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command these options, and hands them to it together as its first parameter."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def collect(**given: Any) -> None:
            command({name: given.pop(name) for name in names}, **given)

        parameters = list(inspect.signature(command).parameters.values())[1:]
        for name in names:
            kind, metavar, text = _FLAGS[name]
            option = typer.Option("--" + name.replace("_", "-"), metavar=metavar or None, help=text)
            hint: Any = Annotated[kind | None, option]
            parameters.append(
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)
            )
        collect.__dict__["__signature__"] = inspect.Signature(parameters)
        collect.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return collect

    return decorate
