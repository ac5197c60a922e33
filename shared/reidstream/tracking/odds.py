"""The default tracker: a pair of track and box is worth its log odds against a false or a new box.

Position, size, the detector's score and looks all add to one sum, so no threshold stands alone. The
constants were fitted together, on given boxes at 5 and 30 frames a second and on fixed cameras' video.
"""

import math

import numpy as np

from reidstream.arrays import Floats, Mask
from reidstream.boxes import ious
from reidstream.tracking.assignment import Assignment
from reidstream.tracking.kalman import BoxFilter
from reidstream.tracking.method import Method, Scene
from reidstream.tracking.table import TrackTable

_FILTER = BoxFilter(
    measurement=np.array([0.025, 0.025, 0.04, 0.05]) ** 2,
    drift_per_s=np.array([0.06, 0.05, 0.06, 0.06]) ** 2,
    acceleration_per_s=np.array([0.2, 0.08, 0.02, 0.04]) ** 2,
    first_rate=np.array([0.7, 0.25, 0.1, 0.1]) ** 2,
)
_TAILS = 4  # Student's degrees of freedom: a box jumps when its person is partly hidden
_INDEPENDENT_S = 0.2  # frames closer than this share their errors, and together count as one

_PRIOR = -4.5
_PRIOR_IF_MISSED = -2.5
_PRIOR_IF_UNCONFIRMED = 1.0
_SCORE_WEIGHT = 3.0
_OVERLAP_WEIGHT = 2.0
_WEAK_BOX_NOISE = 4.0
_COAST_S = 1.05  # after this, a missed track can only be stitched to a new one
_DOUBLE_IOU = 0.6
_STAND_IN_IOU = 0.3

_EXPOSED_S = 1.5  # for this long after it was obscured, a track may have passed to somebody else
_LOWEST_LOOKS_IN_THE_OPEN = -2.0  # there, a change of looks is a change of light
_DOUBTS_TO_PART = 4.0

_START_SCORE = 0.3
_EVIDENCE_TO_CONFIRM = 9.0
_SCORE_IF_MOVED, _SCORE_IF_STILL = 0.45, 0.6
_MOVED_HEIGHTS = 0.2


def _box_odds(scene: Scene) -> Floats:
    """(N, M) from all but looks."""
    tracks, detections, values = scene.tracks, scene.detections, scene.tracks.means[:, 0]
    variances = _FILTER.expected_variances(tracks.means, tracks.covariances)
    misses = scene.measured.T.copy() - values[:, :, None]
    misfits = ((1 / variances)[:, None] @ (misses * misses))[:, 0]
    priors = -0.5 * np.log((variances / values[:, 3:] ** 2).prod(axis=1))  # a sharp forecast counts for more
    priors += _PRIOR + math.log(max(scene.step_s / _INDEPENDENT_S, 1))  # fewer frames bring fewer false boxes
    priors[~tracks.visible] += _PRIOR_IF_MISSED
    priors[tracks.ids < 0] += _PRIOR_IF_UNCONFIRMED
    odds: Floats = priors[:, None] - (_TAILS + 4) / 2 * np.log1p(misfits / _TAILS)
    odds += _SCORE_WEIGHT * np.log(detections.scores)
    odds += _OVERLAP_WEIGHT * ious(_FILTER.boxes(values), detections.boxes_xyxy)
    return odds


def _match(scene: Scene) -> Assignment:
    tracks, detections = scene.tracks, scene.detections
    odds = _box_odds(scene)
    assignment, confirmed = Assignment(*odds.shape), tracks.ids > 0
    followed = confirmed & ~tracks.parted & (tracks.visible | (tracks.missed_s <= _COAST_S))
    share = min(max(scene.step_s, 0.001), 0.5) / _INDEPENDENT_S
    if np.count_nonzero(detections.qualities):
        weights = (tracks.vector_counts > 0)[:, None] * np.sqrt(detections.qualities)
        looks = weights * scene.likeness.log_odds(tracks.looks @ detections.vectors.T)
        exposed = scene.time_s - tracks.obscured_s < _EXPOSED_S
        odds += np.where(exposed[:, None], looks, np.maximum(looks, _LOWEST_LOOKS_IN_THE_OPEN))
        assignment.match(odds, followed)
        # A broken track can be rejoined later; one that has passed to somebody else cannot be cut.
        rows, columns = assignment.pairs()
        tracks.doubts[rows] = exposed[rows] * np.maximum(tracks.doubts[rows] - looks[rows, columns], 0)
        parting = rows[tracks.doubts[rows] > _DOUBTS_TO_PART]
        assignment.release(parting)
        tracks.parted[parting] = True
    else:
        assignment.match(odds, followed)
    assignment.match(odds, ~confirmed)
    tracks.evidence += assignment.gains * share
    weakness = _WEAK_BOX_NOISE * (1.0 - detections.scores[:, None])
    assignment.noise_scales = (1.0 + weakness * weakness) / min(share, 1) ** 0.5
    _discard_doubles(scene, assignment)
    _discard_stand_ins(scene, assignment)
    return assignment


def _discard_doubles(scene: Scene, assignment: Assignment) -> None:
    """A second box on one person starts no track."""
    boxes_xyxy, scores = scene.detections.boxes_xyxy, scene.detections.scores
    fresh = (assignment.free_boxes & (scores >= _START_SCORE)).nonzero()[0]
    if len(fresh):
        rivals = ~assignment.free_boxes | (scores > scores[fresh, None])
        doubles = (rivals & (ious(boxes_xyxy.take(fresh, 0), boxes_xyxy) > _DOUBLE_IOU)).any(axis=1)
        assignment.free_boxes[fresh[doubles]] = False


def _discard_stand_ins(scene: Scene, assignment: Assignment) -> None:
    """An unconfirmed track that loses its box just as a missed one comes back there only stood in for it.

    Left to take turns, the two would overlap in time, and the linker could never make them one person.
    """
    tracks = scene.tracks
    left = (assignment.free_tracks & tracks.visible & (tracks.ids < 0)).nonzero()[0]
    if len(left) and np.count_nonzero(back := ~assignment.free_tracks & ~tracks.visible & (tracks.ids > 0)):
        rows, columns = assignment.pairs()
        overlaps = ious(
            _FILTER.boxes(tracks.means[left, 0]), scene.detections.boxes_xyxy[columns[back[rows]]]
        )
        tracks.missed_s[left[(overlaps > _STAND_IN_IOU).any(axis=1)]] = np.inf


def _confirms(tracks: TrackTable) -> Mask:
    """Furniture is boxed again and again too, so a box that has never moved needs a higher score."""
    steady: Mask = (tracks.hits >= 3) & ((tracks.evidence >= _EVIDENCE_TO_CONFIRM) | (tracks.held_count >= 2))
    steady &= tracks.usual_scores >= _SCORE_IF_MOVED
    if not np.count_nonzero(steady & tracks.visible & (tracks.ids < 0)):
        return steady
    shifts = (tracks.last_xyxy - tracks.first_xyxy).reshape(-1, 2, 2)
    # Opposite edges must move together: a box that only flickers in size has not moved.
    travel = np.maximum(shifts.min(axis=1), -shifts.max(axis=1)).max(axis=1)
    needed = np.where(travel > _MOVED_HEIGHTS * tracks.means[:, 0, 3], _SCORE_IF_MOVED, _SCORE_IF_STILL)
    confirmed: Mask = steady & (tracks.usual_scores >= needed)
    return confirmed


ODDS = Method(
    _FILTER,
    _match,
    _confirms,
    max_gap_s=3.05,
    max_unconfirmed_gap_s=0.7,
    lowest_score=0.1,
    start_score=_START_SCORE,
    stitches=True,
)
