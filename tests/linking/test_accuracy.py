"""Accuracy may not fall below the table beside this file. After a gain, raise the table."""

import csv
from collections import Counter
from pathlib import Path

import pytest

from benchmarks.link_sites import link_steps
from benchmarks.link_streams import load_stream, pair_scores
from benchmarks.link_walks import write_stream
from reidstream.appearance import load_embedder
from reidstream.linking.linker import Linker
from reidstream.sightings import link_sightings
from reidstream.simulation import simulate_detections
from reidstream.tracking import create_tracker

TABLE = list(csv.DictReader((Path(__file__).parent / "accuracy.csv").read_text().splitlines()))
SLACK = 3.0  # one link that falls the other way, on another processor, moves these small streams by as much


@pytest.mark.parametrize("row", TABLE[1:], ids=lambda row: "-".join(list(row.values())[:3]))
def test_real_walks_worn_by_real_people(row, site_data, datasets, tmp_path):
    if not (datasets / row["people"]).is_dir():
        pytest.skip(f"{row['people']} not found in {datasets}")
    write_stream(site_data / "nlpr-mct" / f"{row['walks']}.csv", datasets / row["people"], tmp_path)
    embedder = load_embedder(row["embedder"])
    sightings, vectors, truth = load_stream(tmp_path, embedder)
    found = link_sightings(sightings, vectors, Linker(embedder.calibration))
    assert pair_scores(truth, found)[0] >= float(row["pair_f1"]) - SLACK


def test_a_simulated_site_without_a_calibration():
    trackers, steps, shown = {}, [], Counter()
    for frame in simulate_detections(cameras=4, walkers=12, duration_s=70, dimension=24):
        tracker = trackers.setdefault(frame.camera, create_tracker())
        step = tracker.update(frame.detections, frame.time_s, frame.frame, frame.size)
        steps.append((frame.time_s, frame.camera, step))
        for track, row in zip(step.points.tracks.tolist(), step.points.detections, strict=True):
            if row >= 0:
                shown[(frame.camera, track), frame.persons[row]] += 1
    truth = {key: person for (key, person), _ in reversed(shown.most_common())}
    assert pair_scores(truth, link_steps(steps, Linker(None)))[0] >= float(TABLE[0]["pair_f1"]) - SLACK
