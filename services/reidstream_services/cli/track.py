"""`reidstream track`: somebody else's detections through one of the trackers."""

import re
from pathlib import Path
from typing import Annotated

import typer

from reidstream.errors import ReidstreamError


def track(
    detections: Annotated[Path, typer.Argument(help="MOTChallenge rows: frame,id,x,y,w,h,score.")],
    fps: Annotated[float, typer.Option(help="The video's frames a second.")],
    size: Annotated[str, typer.Option(metavar="WxH", help="The video's size in pixels.")],
    out: Annotated[Path, typer.Option(help="Where to write the tracks, as MOTChallenge rows.")],
    tracker: Annotated[str, typer.Option(help="default, sort, deepsort or botsort.")] = "default",
    every: Annotated[int, typer.Option(metavar="N", help="Look at every Nth frame only.")] = 1,
) -> None:
    """Turn one camera's detections into tracks for every frame."""
    from reidstream.motchallenge import read_detections, write_steps
    from reidstream.tracking import create_tracker
    from reidstream.tracking.offline import track_boxes

    sides = re.fullmatch(r"\s*([1-9]\d{0,5})\s*[xX×]\s*([1-9]\d{0,5})\s*", size)
    if not sides:
        raise ReidstreamError(f"--size is {size!r}. Give the width and height in pixels, as in 1920x1080.")
    if not 0.01 <= fps <= 1000:
        raise ReidstreamError(f"--fps is {fps:g}. Give the video's frames a second, from 0.01 to 1000.")
    if every < 1:
        raise ReidstreamError(f"--every is {every}. Give 1 or more.")
    chosen, boxes = create_tracker(tracker), read_detections(detections)
    if out.exists() and out.samefile(detections):
        raise ReidstreamError(f"--out would overwrite the detections in {detections}. Name another file.")
    write_steps(out, track_boxes(chosen, *boxes, fps, (int(sides[1]), int(sides[2])), every), fps)


COMMANDS = [track]
