"""A site's settings: flags first, then `REIDSTREAM_*` variables, then one TOML file."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

import msgspec
from msgspec import Meta, Struct

from reidstream.errors import ReidstreamError

if TYPE_CHECKING:
    from reidstream.linking.records import DeclaredLink

PREFIX = "REIDSTREAM_"
MAX_CAMERAS = 2000
_REFERENCE = re.compile(r"\$\{(file:)?([^}]+)\}(@?)")
_NOT_A_PATH = re.compile(r"://|^(webcam:)?\d+$")

Name = Annotated[str, Meta(min_length=1, max_length=200)]
Rate = Annotated[float, Meta(ge=0.1, le=120)]
Side = Annotated[int, Meta(ge=64, le=4096)]
Polygon = Annotated[list[tuple[float, float]], Meta(min_length=3)]


class CameraSettings(Struct, frozen=True, forbid_unknown_fields=True):
    source: Annotated[str, Meta(min_length=1)]
    rate_hz: Rate | None = None
    frame_size: Side | None = None
    ignore: list[Polygon] = []
    start: datetime | Annotated[float, Meta(ge=0, le=1e9)] | None = None
    calibration: str | None = None
    moving: bool = False


class LinkSettings(Struct, frozen=True, forbid_unknown_fields=True):
    source: str = msgspec.field(name="from")
    target: str = msgspec.field(name="to")
    min_s: Annotated[float, Meta(ge=0)] | None = None
    typical_s: Annotated[float, Meta(gt=0)] | None = None


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    config: str | None = None
    site: Name = "default"
    redis: str | None = None
    frames_redis: str | None = None
    redis_password: str | None = None
    retention_s: Annotated[float, Meta(ge=5, le=10 * 365 * 86_400)] = 86_400.0
    rate_hz: Rate = 5.0
    frame_size: Side = 960
    realtime: bool = False
    hardware_decoding: str | None = None
    embedders: Annotated[int, Meta(ge=0, le=256)] | None = None
    detector: str = "default"
    embedder: str = "default"
    tracker: str = "default"
    classes: str = "person"
    device: str = "cpu"
    threads: Annotated[int, Meta(ge=1, le=256)] = 1
    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65_535)] = 8470
    token: str | None = None
    sources: list[str] = []
    cameras: Annotated[dict[str, CameraSettings], Meta(max_length=MAX_CAMERAS)] = {}
    links: list[LinkSettings] = []

    def declared_links(self) -> list["DeclaredLink"]:
        from reidstream.linking.records import DeclaredLink  # late, as it brings numpy

        return [DeclaredLink(link.source, link.target, link.min_s, link.typical_s) for link in self.links]

    def __repr__(self) -> str:
        return f"Settings(site={self.site!r}, ...)"  # the rest may hold passwords


def load_settings(flags: Mapping[str, Any], *, with_cameras: bool = False) -> Settings:
    """`flags` holds None for what was not given. Only `with_cameras` are the cameras' secrets needed."""
    given = {name: value for name, value in flags.items() if value is not None}
    path = given.get("config") or os.environ.get(f"{PREFIX}CONFIG")
    text = _read(path) if path else ""
    variables = _variables(spoken_for={match[2] for match in _REFERENCE.finditer(text)})
    layers = {
        str(path): _parse(text, Path(path), with_cameras) if path else {},
        "environment": variables,
        "flags": given,
    }
    merged: dict[str, Any] = {}
    settings = Settings()
    for origin, layer in layers.items():
        merged |= layer
        try:
            settings = msgspec.convert(merged, Settings, strict=False)
        except msgspec.ValidationError as error:
            problem, _, place = str(error).partition(" - at ")
            raise ReidstreamError(f"{origin}: {place.strip('`$.')}: {problem}.") from None
    return settings


def _read(path: str | Path) -> str:
    try:
        return Path(path).read_text("utf-8-sig")
    except OSError as error:
        raise ReidstreamError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ReidstreamError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _variables(spoken_for: set[str]) -> dict[str, Any]:
    names = {PREFIX + name.upper(): name for name in Settings.__struct_fields__ if name != "sources"}
    found: dict[str, Any] = {}
    # Longest first, so that a value given outright wins over its _FILE form.
    for variable in sorted(os.environ.keys() - spoken_for, key=len, reverse=True):
        value, plain = os.environ[variable], variable.removesuffix("_FILE")
        if variable.startswith(PREFIX) and value:
            _refuse_unknown([plain], names, "environment")
            found[names[plain]] = value if plain == variable else _read(value).strip()
    return found


def _parse(text: str, path: Path, with_cameras: bool) -> dict[str, Any]:
    try:
        table: dict[str, Any] = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ReidstreamError(f"{path} is not valid TOML: {error}.") from None
    if not with_cameras:
        table.pop("cameras", None)
    table |= _with_secrets(table, path)
    _refuse_unknown(table, set(Settings.__struct_fields__) - {"config", "sources"}, str(path))
    if isinstance(links := table.get("links"), list):
        for link in links:
            _refuse_unknown(
                link if isinstance(link, dict) else (),
                LinkSettings.__struct_encode_fields__,
                f"{path}: links",
            )
    if isinstance(cameras := table.get("cameras"), dict):
        table["cameras"] = {name: _camera(entry, name, path) for name, entry in cameras.items()}
    for name in ("detector", "embedder"):
        if str(table.get(name)).endswith(".onnx"):
            table[name] = str(path.parent / table[name])
    return table


def _camera(entry: Any, name: str, path: Path) -> CameraSettings:
    where = f"{path}: camera {name}"
    table = entry if isinstance(entry, dict) else {"source": entry}
    _refuse_unknown(table, CameraSettings.__struct_fields__, where)
    for key in ("source", "calibration"):
        value = table.get(key)
        if isinstance(value, str) and value and not _NOT_A_PATH.search(value):
            table[key] = str(path.parent / Path(value).expanduser())
    try:
        return msgspec.convert(table, CameraSettings)
    except msgspec.ValidationError as error:
        raise ReidstreamError(f"{where}: {str(error).replace('$.', '')}.") from None


def _with_secrets(value: Any, path: Path) -> Any:
    """Replace `${VARIABLE}` and `${file:PATH}` in every string."""

    def secret(reference: re.Match[str]) -> str:
        from_file, name, before_host = reference.groups()
        if not from_file and name not in os.environ:
            raise ReidstreamError(f"{path} needs the environment variable {name}, which is not set.")
        text = _read(path.parent / name).strip() if from_file else os.environ[name]
        return f"{quote(text, safe='')}@" if before_host else text

    if isinstance(value, dict):
        return {key: _with_secrets(item, path) for key, item in value.items()}
    return _REFERENCE.sub(secret, value) if isinstance(value, str) else value


def _refuse_unknown(names: Iterable[str], known: Iterable[str], where: str) -> None:
    for name in sorted(set(names) - set(known)):
        close = get_close_matches(name, sorted(known), 1, 0.8 if name.startswith(PREFIX) else 0.6)
        advice = f"Did you mean {close[0]}?" if close else f"Known: {', '.join(sorted(known))}."
        raise ReidstreamError(f"{where}: unknown setting {name}. {advice}")
