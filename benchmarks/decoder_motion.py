"""What the motion test saves and what it misses, against labelled footage.

python -m benchmarks.decoder_motion SITE_DIR...
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

from reidstream.boxes import ious
from reidstream.evaluation.identity_score import read_rows
from reidstream.video.motion import MotionTest
from reidstream.video.reader import read_frames
from reidstream.video.source import parse_source

STALE_IOU = 0.7


def count(video: Path, truth_file: Path) -> Counter[str]:
    truth, test, counts = read_rows(truth_file, 8), MotionTest(), Counter[str]()
    for picture in read_frames(parse_source(str(video))):
        motion, rows = test.look(picture), truth[truth[:, 0] == picture.number]
        scored = rows[(rows[:, 6] != 0) & (rows[:, 7] == 1), 2:6]
        if motion.look:
            true_when_seen, found = rows[:, 2:6], motion.movement.moving_xyxy
        counts.update(
            frames=1,
            looked=int(motion.look),
            empty=int(not len(rows)),
            empty_looked=int(motion.look and not len(rows)),
            true=len(scored),
            stale=np.count_nonzero(ious(scored, true_when_seen).max(axis=1, initial=0) < STALE_IOU),
            found=len(found),
            right=np.count_nonzero(ious(scored, found).max(axis=1, initial=0) >= 0.5),
        )
    return counts


def main() -> None:
    print("| Site | Frames looked at | Of those with nobody | Stale boxes | F1 of its own boxes |")
    print("|---" * 5 + "|")
    for site in map(Path, sys.argv[1:]):
        total = Counter[str]()
        for video in sorted([*site.glob("*.mp4"), *site.glob("*.avi")]):
            if video.with_suffix(".gt.txt").exists():
                total += count(video, video.with_suffix(".gt.txt"))
        print(
            f"| {site.name} | {total['looked'] / total['frames']:.0%} "
            f"| {total['empty_looked'] / max(total['empty'], 1):.0%} | {total['stale']} of {total['true']} "
            f"| {200 * total['right'] / (total['true'] + total['found']):.0f} |"
        )


if __name__ == "__main__":
    main()
