"""Detect and embed a site's videos once, as the pipeline does, so that trackers and linkers can be rerun.

python -m benchmarks.replay CACHE SITE_DIR... [--detector D] [--embedder E]
"""

import argparse
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from msgspec import Struct

from reidstream import codec
from reidstream.appearance import Embedder, load_embedder
from reidstream.detection import Detector, load_detector
from reidstream.motchallenge import write_tracks
from reidstream.observations import Detections, TrackingStep
from reidstream.perception import perceive
from reidstream.tracking import create_tracker
from reidstream.video.motion import MotionTest
from reidstream.video.pictures import decode_picture
from reidstream.video.reader import read_frames
from reidstream.video.source import parse_source

Steps = list[tuple[float, str, TrackingStep]]  # capture time, camera


class Frame(Struct):
    number: int
    time_s: float
    detections: Detections | None  # None for a still frame


class Footage(Struct):
    size: tuple[int, int]
    frames: list[Frame]

    @property
    def fps(self) -> float:
        first, last = self.frames[0], self.frames[-1]
        return (last.number - first.number) / (last.time_s - first.time_s)


def record(video: Path, detector: Detector, embedder: Embedder, motion_boxes: bool) -> Footage:
    motion_test, frames = MotionTest(boxes=motion_boxes), []
    for picture in read_frames(parse_source(str(video)), on_damage=print):
        motion, detections = motion_test.look(picture), None
        if motion.look:
            frame_rgb = decode_picture(picture.jpeg())
            detections = perceive(detector, embedder, frame_rgb, picture.source_size, motion.movement)
        frames.append(Frame(picture.number, picture.time_s, detections))
    return Footage(picture.source_size, frames)


def load_site(cached_site: Path) -> dict[str, Footage]:
    return {
        path.stem: codec.decode(path.read_bytes(), Footage) for path in sorted(cached_site.glob("*.msgpack"))
    }


def track_camera(footage: Footage, tracker_name: str = "default") -> Iterator[tuple[float, TrackingStep]]:
    tracker = create_tracker(tracker_name)
    for frame in footage.frames:
        if frame.detections is None:
            yield frame.time_s, tracker.hold(frame.time_s, frame.number)
        else:
            yield frame.time_s, tracker.update(frame.detections, frame.time_s, frame.number, footage.size)
    yield frame.time_s, tracker.finish()


def track_site(site: Mapping[str, Footage], tracker_name: str = "default") -> Steps:
    """Every camera's steps in time order, as the linker gets them."""
    steps = [
        (time_s, camera, step) for camera in site for time_s, step in track_camera(site[camera], tracker_name)
    ]
    return sorted(steps, key=lambda step: step[:2])


def write_site(
    out: Path,
    site: Mapping[str, Footage],
    steps: Steps,
    identities: Mapping[tuple[str, int], int] | None = None,
) -> None:
    """Write each <camera>.txt. Without `identities`, each track is its own."""
    out.mkdir(parents=True, exist_ok=True)
    for camera, footage in site.items():
        points = [step.points for _, name, step in steps if name == camera]
        seen = [(p.frames, p.tracks, p.boxes_xyxy, p.scores) for p in points]
        frames, tracks, boxes_xyxy, scores = (np.concatenate(column) for column in zip(*seen, strict=True))
        named = (
            tracks if identities is None else np.array([identities[camera, t] for t in tracks.tolist()], int)
        )
        write_tracks(out / f"{camera}.txt", frames, tracks, named, boxes_xyxy, scores, footage.fps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("sites", type=Path, nargs="+")
    parser.add_argument("--detector", default="default")
    parser.add_argument("--embedder", default="default")
    options = parser.parse_args()
    detector, embedder = load_detector(options.detector), load_embedder(options.embedder)
    for site in options.sites:
        (options.cache / site.name).mkdir(parents=True, exist_ok=True)
        for video in sorted(path for path in site.iterdir() if path.suffix in (".mp4", ".avi")):
            footage = record(video, detector, embedder, options.detector == "motion")
            (options.cache / site.name / f"{video.stem}.msgpack").write_bytes(codec.encode(footage))
            looked = sum(frame.detections is not None for frame in footage.frames)
            print(f"{site.name}/{video.stem}: looked at {looked} of {len(footage.frames)} frames", flush=True)


if __name__ == "__main__":
    main()
