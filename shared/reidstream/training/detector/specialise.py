"""Fit the shipped detector to a user's own cameras, with DETR as the teacher."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from shutil import copyfile

import numpy as np

from reidstream.detection import Detector, load_detector
from reidstream.detection.person import prepare
from reidstream.errors import ReidstreamError
from reidstream.evaluation.average_precision import Truth
from reidstream.evaluation.boxed_pictures import BoxedPicture, score_detector, truth_from_scores
from reidstream.inference.runtime import SHIPPED_MODELS
from reidstream.progress import progress_bar
from reidstream.training.detector.atlas import Atlas
from reidstream.training.detector.export import export_network
from reidstream.training.detector.network import load_person_network
from reidstream.training.detector.train import fit_detector
from reidstream.training.loop import Run
from reidstream.video.motion import MotionTest
from reidstream.video.pictures import decode_picture
from reidstream.video.reader import read_frames
from reidstream.video.source import Source, probe

HELD_BACK_SHARE = 0.25
FEWEST_PEOPLE = 10  # boxes, on each side of the split
LEAST_GAIN = 0.5  # of AP50: rounding to 8 bits again moves it by nearly as much
BATCH = 8
LEARNING_RATE = 5e-5


@dataclass(frozen=True)
class Verdict:
    """Agreement with DETR on the footage held back, as AP50."""

    before: float
    after: float

    @property
    def kept(self) -> bool:
        return self.after >= self.before + LEAST_GAIN


def specialise(sources: Sequence[Source], run: Run, frames: int) -> Verdict:
    """Write a detector to `run.out` only if it beats the shipped one on the recordings' last quarters."""
    device = run.start()
    for source in sources:
        if source.live:
            raise source.error("is live. Record a few minutes with people in them, and give the file")
        probe(source)
    lessons, exam = _labelled(sources, frames, load_detector("detr-r50"))
    for pictures, part in ((lessons, "first three quarters"), (exam, "last quarter")):
        if sum(len(picture.truth.boxes_xyxy) for picture in pictures) < FEWEST_PEOPLE:
            raise ReidstreamError(f"too few people in the {part} of the footage: give busier recordings")
    network = load_person_network(SHIPPED_MODELS / "detector.onnx")
    with tempfile.TemporaryDirectory() as folder:
        candidate = Path(folder) / "detector.onnx"
        checkpoint = replace(run, out=Path(folder) / "detector.pt")
        scenes = Atlas([_as_detected(picture) for picture in lessons], device)
        fit_detector(network, scenes, None, checkpoint, BATCH)
        export_network(network.cpu(), candidate, lessons)
        verdict = Verdict(
            *(score_detector(load_detector(name), exam) for name in ("default", str(candidate)))
        )
        if verdict.kept:
            copyfile(candidate, run.out)
    return verdict


def _labelled(
    sources: Sequence[Source], frames: int, teacher: Detector
) -> tuple[list[BoxedPicture], list[BoxedPicture]]:
    """The pictures to learn from, and the later ones that are held back."""
    lessons: list[BoxedPicture] = []
    exam: list[BoxedPicture] = []
    with progress_bar("labelling", len(sources)) as report:
        for number, source in enumerate(sources):
            jpegs = sample_frames(source, max(frames // len(sources), 4))
            for index, jpeg in enumerate(jpegs):
                frame_rgb = decode_picture(jpeg)
                truth = truth_from_scores(*teacher.detect(frame_rgb))
                held_back = index >= (1 - HELD_BACK_SHARE) * len(jpegs)
                (exam if held_back else lessons).append(BoxedPicture(frame_rgb, truth))
                report(number + index / len(jpegs), source.name)
    return lessons, exam


def sample_frames(source: Source, most: int) -> list[bytes]:
    """JPEGs spread evenly over the frames that are not still, in bounded memory however long the source."""
    motion = MotionTest(boxes=False)
    jpegs, every = [], 1
    for number, picture in enumerate(each for each in read_frames(source) if motion.look(each).look):
        if number % every == 0:
            jpegs.append(picture.jpeg())
        if len(jpegs) == 2 * most:
            jpegs, every = jpegs[::2], 2 * every
    return [jpegs[int(at)] for at in np.linspace(0, len(jpegs) - 1, min(most, len(jpegs)))]


def _as_detected(picture: BoxedPicture) -> BoxedPicture:
    """As the detector will meet it."""
    small_rgb = prepare(picture.picture_rgb)
    scale = np.tile(np.divide(small_rgb.shape[1::-1], picture.picture_rgb.shape[1::-1]), 2)
    truth = picture.truth
    return BoxedPicture(small_rgb, Truth(truth.boxes_xyxy * scale, truth.ignored_xyxy * scale))
