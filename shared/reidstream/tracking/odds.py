"""The default tracker: each pair of track and box is worth its log odds against a false or a new box."""

import numpy as np

from reidstream.arrays import Mask
from reidstream.boxes import areas, intersections, ious
from reidstream.tracking.assignment import Assignment
from reidstream.tracking.kalman import BoxFilter
from reidstream.tracking.method import Method, Scene
from reidstream.tracking.table import TrackTable

P = dict(
    mx=0.025,
    my=0.025,
    mw=0.04,
    mh=0.05,
    dx=0.06,
    dy=0.05,
    dw=0.06,
    dh=0.06,
    ax=0.2,
    ay=0.08,
    aw=0.02,
    ah=0.04,
    vx=0.7,
    vy=0.25,
    vs=0.1,
    qp=0.5,
    stale=1.5,
    floor=2.0,
    cut=2.5,
    inside=1.1,
    corr=0.5,
    evs=1.0,
    nu=4.0,
    tlow=0.1,
    base=-4.5,
    sc=3.0,
    lost=2.5,
    tent=1.0,
    iou=2.0,
    coast=1.05,
    noisy=4.0,
    dup=0.6,
    ev=9.0,
    sure=0.7,
    moved=0.2,
    gap=3.0,
    ugap=0.7,
    low=0.1,
    start=0.5,
    app=1.0,
    hits=3,
    conf=0.45,
)


def _match(scene: Scene) -> Assignment:
    tracks, detections = scene.tracks, scene.detections
    box_filter = ODDS.filter
    values = tracks.means[:, 0]
    variances = box_filter.expected_variances(tracks.means, tracks.covariances)
    misfits = (scene.measured.T[:, None] - values.T[:, :, None]) ** 2 / (P["nu"] * variances.T[:, :, None])
    gains = -(P["nu"] + 4) / 2 * np.log1p(misfits.sum(axis=0))
    gains += (
        P["base"]
        - 0.5 * np.log((variances / values[:, 3:] ** 2).prod(axis=1))
        - P["lost"] * ~tracks.visible
        + P["tent"] * (tracks.ids < 0)
    )[:, None]
    gains += P["sc"] * np.log(detections.scores)
    gains += P["iou"] * ious(box_filter.boxes(values), detections.boxes_xyxy)
    looks = None
    if detections.qualities.any():
        compared = (tracks.vector_counts > 0)[:, None] & (detections.qualities > 0)
        looks = compared * scene.likeness.log_odds(tracks.looks @ detections.vectors.T)
        looks *= detections.qualities ** P["qp"]
        exposed = scene.time_s - tracks.obscured_s < P["stale"]
        gains += P["app"] * np.maximum(looks, np.where(exposed, -99, -P["floor"])[:, None])
    assignment = Assignment(*gains.shape)
    confirmed = tracks.ids > 0
    assignment.match(gains, confirmed & ~tracks.parted & (tracks.visible | (tracks.missed_s <= P["coast"])))
    if looks is not None:
        rows, columns = assignment.pairs()
        tracks.doubts[rows] = exposed[rows] * np.maximum(tracks.doubts[rows] - looks[rows, columns], 0)
        assignment.part(rows[tracks.doubts[rows] > P["cut"]])
    assignment.match(gains, ~confirmed, detections.scores >= P["tlow"])
    assignment.noise_scales = 1 + P["noisy"] ** 2 * (1 - detections.scores[:, None]) ** 2
    share = min(max(scene.step_s, 0.01) / 0.2, 1)
    assignment.noise_scales /= share ** P["corr"]
    assignment.gains *= share ** P["evs"]
    fresh = (assignment.free_boxes & (detections.scores >= ODDS.start_score)).nonzero()[0]
    if len(fresh):
        boxes = detections.boxes_xyxy
        rivals = ~assignment.free_boxes | (detections.scores > detections.scores[fresh, None])
        inside = intersections(boxes[fresh], boxes) / areas(boxes[fresh])[:, None]
        doubles = rivals & ((ious(boxes[fresh], boxes) > P["dup"]) | (inside > P["inside"]))
        assignment.free_boxes[fresh[doubles.any(axis=1)]] = False
    return assignment


def _confirms(tracks: TrackTable) -> Mask:
    shifts = (tracks.last_xyxy - tracks.first_xyxy).reshape(-1, 2, 2)
    travel = np.maximum(shifts.min(axis=1), -shifts.max(axis=1)).max(axis=1)
    moved = travel > P["moved"] * tracks.means[:, 0, 3]
    return (
        (tracks.hits >= P["hits"])
        & (tracks.evidence >= P["ev"])
        & (tracks.usual_scores >= np.where(moved, P["conf"], P["sure"]))
    )


def build():
    global ODDS
    v = lambda *k: np.array([P[x] for x in k]) ** 2
    ODDS = Method(
        BoxFilter(
            v("mx", "my", "mw", "mh"),
            v("dx", "dy", "dw", "dh"),
            v("ax", "ay", "aw", "ah"),
            v("vx", "vy", "vs", "vs"),
        ),
        _match,
        _confirms,
        P["gap"],
        P["ugap"],
        P["low"],
        P["start"],
        stitches=True,
    )
    return ODDS


build()
