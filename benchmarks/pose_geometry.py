"""On a calibrated, labelled camera: how good pose from motion is, and what the lean warp adds.

python -m benchmarks.pose_geometry VIDEO [--embedder E]...

Beside VIDEO lie its .gt.txt and .calibration.xml.
"""

import argparse
from pathlib import Path

import numpy as np

from reidstream.appearance import load_embedder
from reidstream.appearance.describe import crop
from reidstream.appearance.pose import UNKNOWN, pose_bins, poses_in_picture
from reidstream.appearance.pose_geometry import CameraGeometry, read_geometry
from reidstream.appearance.quality import MAX_IOU
from reidstream.arrays import Floats
from reidstream.boxes import ious
from reidstream.evaluation.identity_score import read_rows
from reidstream.video.pictures import decode_picture
from reidstream.video.reader import read_frames
from reidstream.video.source import parse_source

APART_S = 10  # a crop is matched only with those taken at least this long before or after it


def report_poses(
    geometry: CameraGeometry, now_xyxy: Floats, later_xyxy: Floats, size: tuple[int, int]
) -> None:
    true, guessed = geometry.poses(now_xyxy, later_xyxy, 1, size), poses_in_picture(now_xyxy, later_xyxy, 1)
    errors, known = np.abs((guessed - true + 180) % 360 - 180), pose_bins(true) != UNKNOWN
    agreed = np.mean(pose_bins(true)[known] == pose_bins(guessed)[known])
    print(f"pose without the calibration: median error {np.nanmedian(errors):.0f}°, same bin {agreed:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--embedder", action="append")
    options = parser.parse_args()
    geometry = read_geometry(options.video.with_suffix(".calibration.xml"))
    truth = read_rows(options.video.with_suffix(".gt.txt"), 6)
    persons, times_s, plain, upright, moves, earlier = [], [], [], [], [], {}
    for picture in read_frames(parse_source(str(options.video)), rate_hz=1, max_side=4096, on_damage=print):
        frame_rgb, rows = decode_picture(picture.jpeg()), truth[truth[:, 0] == picture.number]
        boxes = {row[1]: row[2:6] for row in rows}
        moves += [(earlier[person], box) for person, box in boxes.items() if person in earlier]
        earlier = boxes
        for row in rows[(ious(rows[:, 2:6], rows[:, 2:6]) >= MAX_IOU).sum(axis=1) == 1]:
            persons.append(row[1])
            times_s.append(picture.time_s)
            plain.append(crop(frame_rgb, row[2:6]))
            upright.append(geometry.upright_crop(frame_rgb, row[2:6]))
    report_poses(geometry, *np.swapaxes(moves, 0, 1), picture.source_size)

    apart = np.abs(np.subtract.outer(times_s, times_s)) >= APART_S
    right = apart & np.equal.outer(persons, persons)
    asked = np.flatnonzero(right.any(axis=1))
    for name in options.embedder or ("default", "histogram"):
        for kind, crops in ("plain", plain), ("upright", upright):
            vectors = load_embedder(name).embed(crops)
            best = np.where(apart, vectors @ vectors.T, -1).argmax(axis=1)
            print(
                f"{name}, {kind} crops: rank-1 {100 * right[asked, best[asked]].mean():.1f} of {len(asked)}"
            )


if __name__ == "__main__":
    main()
