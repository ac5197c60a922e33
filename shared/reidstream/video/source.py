"""What a camera is called and where its pictures come from."""

import hashlib
import os
import re
from contextlib import closing
from pathlib import Path, PurePosixPath

from msgspec import Struct

from reidstream.errors import ReidstreamError

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*://")
_WEBCAM = re.compile(r"(webcam:|/dev/video)?\d+|/dev/v4l/.+")
# Up to the last @, since people leave @, / and # in passwords unescaped.
_LOGIN = re.compile(r"(^.*?://|^(?=.*:.*@)).*@", re.DOTALL)
# Some cameras take the password in the query or in the path.
_PARAMETERS = re.compile(r"(\?|(?:pass\w*|pwd|token|secret|key|auth)=).*", re.IGNORECASE | re.DOTALL)
_MAX_NAME_BYTES = 240  # A file name holds 255, suffix included.
_SAMPLE_BYTES = 1 << 16


class SourceError(ReidstreamError):
    """A source cannot be read. The text holds no password."""


class Source(Struct, frozen=True):
    name: str
    location: str  # a file, a folder of pictures, a URL or webcam:N

    def __post_init__(self) -> None:
        name = self.name
        fits = len(name.encode(errors="replace")) <= _MAX_NAME_BYTES
        if name in ("", ".", "..") or not fits or re.search("[/\0\ud800-\udfff]", name):
            raise ReidstreamError(
                f"{redact(name)[:60]!r} cannot name a camera, because it cannot name the camera's file. "
                f"Give NAME=SOURCE, with 1 to {_MAX_NAME_BYTES} bytes of text and no slash."
            )

    def __repr__(self) -> str:
        return f"Source({self.name!r}, {self.redacted!r})"

    def __rich_repr__(self) -> list[str]:  # type: ignore[override]
        return [self.name, self.redacted]

    @property
    def live(self) -> bool:
        return _is_live(self.location)

    @property
    def webcam(self) -> bool:
        return _is_webcam(self.location)

    @property
    def path(self) -> Path:
        """Absolute, or FFmpeg would take `12:30.mp4` for a protocol."""
        return Path(self.location).absolute()

    @property
    def redacted(self) -> str:
        """The location as it may be shown."""
        return self.location if _exists(self.location) else redact(self.location)

    def error(self, cause: str, advice: str = "") -> SourceError:
        return SourceError(f"{self.name}: {self.redacted} {cause}. {advice}".rstrip())


class SourceInfo(Struct, frozen=True):
    duration_s: float | None  # None when live, or when the file does not say
    fingerprint: str  # of the content; empty when live


def redact(location: str) -> str:
    if "@" in location and (cut := _PARAMETERS.search(location)) and cut.start() < location.rindex("@"):
        # Either the login holds a ? or the query holds an @, so neither side is safe to show.
        return location[: scheme.end() if (scheme := _URL.search(location)) else 0] + "***"
    return _PARAMETERS.sub(r"\1***", _LOGIN.sub(r"\1***@", location, count=1))


def parse_source(text: str) -> Source:
    """Read `[NAME=]LOCATION`. Either part may hold `=`: the reading that names something real wins."""
    if not (_is_live(text) or _exists(text)):
        splits = [(text[: sign.start()], text[sign.end() :]) for sign in re.finditer("=", text)]
        real = [split for split in splits if _is_live(split[1]) or _exists(split[1])]
        plausible = [split for split in splits[:1] if not re.search("[/:]", split[0])]
        for name, location in real or plausible:
            return Source(name, location)
    return Source(_default_name(text), text)


def probe(source: Source) -> SourceInfo:
    """Check that a file or folder yields a picture. A live source is not touched."""
    from reidstream.video import container, folder, reader

    if source.live:
        container.check_scheme(source)
        return SourceInfo(None, "")
    with closing(reader.read_frames(source)) as pictures:
        next(pictures)
    if source.path.is_dir():
        files, rate_hz = folder.list_pictures(source)
        sizes = repr([file.stat().st_size for file in files]).encode()
        return SourceInfo(len(files) / rate_hz, _fingerprint(files[:: len(files) // 8 + 1], sizes))
    with container.open_video(source) as (video, _):
        return SourceInfo(video.duration / 1e6 if video.duration else None, _fingerprint([source.path]))


def _fingerprint(files: list[Path], extra: bytes = b"") -> str:
    digest = hashlib.blake2b(extra, digest_size=16)
    for path in files:
        size = path.stat().st_size
        digest.update(size.to_bytes(8))
        with path.open("rb") as file:
            for start in range(0, size, max(size // 16, _SAMPLE_BYTES)):
                file.seek(start)
                digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()


def _default_name(location: str) -> str:
    if _is_webcam(location):
        return re.sub(r"^(webcam:)?(?=\d)", "webcam", PurePosixPath(location).name)
    if _URL.match(location):
        host, _, path = redact(location).partition("://")[2].removeprefix("***@").partition("/")
        return PurePosixPath(re.split(r"[?=]", path)[0]).stem or host.partition("?")[0].strip("*") or "camera"
    path_shown = Path(os.path.abspath(location if _exists(location) else redact(location)))  # noqa: PTH100
    return path_shown.name if os.path.isdir(location) else path_shown.stem  # noqa: PTH112


def _is_live(location: str) -> bool:
    return bool(_URL.match(location)) or _is_webcam(location)


def _is_webcam(location: str) -> bool:
    return bool(_WEBCAM.fullmatch(location)) and not (location.isdigit() and _exists(location))


def _exists(location: str) -> bool:
    # Unlike Path.exists, this answers False for a name that is too long.
    return os.path.exists(location)  # noqa: PTH110
