"""The frames of a source that are worth analysing."""

from collections.abc import Callable, Generator, Iterator

from reidstream.video.container import TIMEOUT_S, open_video
from reidstream.video.decoder import Decoder
from reidstream.video.folder import read_folder
from reidstream.video.live import read_live
from reidstream.video.picture import Converter, Picture
from reidstream.video.pictures import SIZE_LIMIT
from reidstream.video.recording import read_recording
from reidstream.video.source import Source, SourceError
from reidstream.video.timing import Picker, TimedFrame

__all__ = ["Picture", "SourceError", "read_frames"]

# Scaling down this much hides the block edges of a frame that was decoded without the loop filter.
_UNFILTERED_SCALE = 1.25


def read_frames(
    source: Source,
    *,
    rate_hz: float = 5.0,
    max_side: int = 960,
    on_damage: Callable[[str], None] = lambda _: None,
    timeout_s: float = TIMEOUT_S,
    hardware: str | None = None,
) -> Generator[Picture, None, None]:
    """About `rate_hz` pictures a second, with a file's first and last. The same file gives the same ones.

    A live source is read over one connection, which ends in SourceError.
    """

    def report(loss: str) -> None:
        on_damage(str(source.error(loss)))

    picker, converter = Picker(rate_hz), Converter(max_side)
    picture = None
    if not source.live and source.path.is_dir():
        for timed in read_folder(source, picker, on_damage):
            yield (picture := Picture(timed, converter))
    else:
        with open_video(source, timeout_s, hardware) as (container, stream):
            scaled = max(stream.cctx.width, stream.cctx.height) >= _UNFILTERED_SCALE * max_side
            decoder = Decoder(container, stream, picker.interval_s, live=source.live, scaled=scaled)
            if source.live:
                frames = read_live(source, container, stream, decoder, timeout_s)
            else:
                frames = read_recording(container, stream, decoder, report)
            for timed in _picked(frames, picker):
                yield (picture := Picture(timed, converter))
    if picture is None:
        raise source.error(f"holds no picture that can be decoded, of at most {SIZE_LIMIT}")


def _picked(frames: Iterator[TimedFrame], picker: Picker) -> Iterator[TimedFrame]:
    passed_over = None
    for timed in frames:
        passed_over = timed
        if picker.is_due(timed.time_s):
            picker.take(timed.time_s)
            passed_over = None
            yield timed
    if passed_over:
        yield passed_over
