"""A folder of numbered pictures as a video."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import av

from reidstream.errors import ReidstreamError
from reidstream.video.pictures import SUFFIXES, read_picture
from reidstream.video.source import Source
from reidstream.video.timing import Picker, TimedFrame

# With no rate given, every picture is analysed at the default rate.
DEFAULT_RATE_HZ = 5.0


def list_pictures(source: Source) -> tuple[list[Path], float]:
    """The pictures in natural order (2 before 10), and their rate by MOTChallenge's seqinfo.ini."""
    folder = source.path / "img1" if (source.path / "img1").is_dir() else source.path
    try:
        files = [
            file
            for file in sorted(folder.iterdir())
            if file.suffix.lower() in SUFFIXES and not file.name.startswith(".") and file.is_file()
        ]
        rate_hz = _declared_rate(folder.parent if folder.name == "img1" else folder)
    except OSError as error:
        raise source.error(f"cannot be read ({error.strerror})") from None
    if not files:
        raise source.error("holds no pictures", "Give a video, or a folder of JPEG or PNG files.")
    return sorted(files, key=_natural), rate_hz


def read_folder(source: Source, picker: Picker, on_damage: Callable[[str], None]) -> Iterator[TimedFrame]:
    files, rate_hz = list_pictures(source)
    for index, file in enumerate(files):
        if picker.is_due(index / rate_hz) or index == len(files) - 1:
            try:
                frame = av.VideoFrame.from_ndarray(read_picture(file), "rgb24")
            except ReidstreamError as error:
                on_damage(f"{source.name}: frame {index + 1} is lost. {error}")
                continue
            picker.take(index / rate_hz)
            yield TimedFrame(index + 1, index / rate_hz, frame)


def _natural(file: Path) -> list[int | str]:
    return [int(part) if odd % 2 else part for odd, part in enumerate(re.split(r"(\d+)", file.stem.lower()))]


def _declared_rate(folder: Path) -> float:
    file = folder / "seqinfo.ini"
    if not file.is_file():
        return DEFAULT_RATE_HZ
    found = re.search(rb"(?im)^[^;#\w]*frameRate\s*[=:]\W*(\d+[.,]?\d*)", file.read_bytes())
    rate_hz = float(found[1].replace(b",", b".")) if found else 0
    if not rate_hz:
        raise ReidstreamError(f"{file} needs a line such as frameRate=25, in UTF-8.")
    return rate_hz
