"""SORT, DeepSORT and BoT-SORT, with their papers' constants for 30 frames a second put into seconds."""

import numpy as np

from reidstream.arrays import Floats, Mask
from reidstream.boxes import ious
from reidstream.tracking.assignment import Assignment
from reidstream.tracking.kalman import AspectFilter, BoxFilter
from reidstream.tracking.method import Method, Scene
from reidstream.tracking.table import TrackTable

_FPS = 30
_POSITION, _VELOCITY = 1 / 20, _FPS / 160  # standard deviations, in box sizes and in box sizes a second
_SIDES = np.array([0.4, 1, 0.4, 1])  # BoT-SORT measures x and width in widths: 0.4 of a person's height
_BOX_FILTER = BoxFilter(
    measurement=(_POSITION * _SIDES) ** 2,
    drift_per_s=(_POSITION * _SIDES) ** 2 * _FPS,
    acceleration_per_s=(_VELOCITY * _SIDES) ** 2 * _FPS,
    first_rate=(10 * _VELOCITY * _SIDES) ** 2,
)
_ASPECT_FILTER = AspectFilter(
    measurement=np.array([_POSITION, _POSITION, 0.1, _POSITION]) ** 2,
    drift_per_s=np.array([_POSITION, _POSITION, 0.01, _POSITION]) ** 2 * _FPS,
    acceleration_per_s=np.array([_VELOCITY, _VELOCITY, 1e-5 * _FPS, _VELOCITY]) ** 2 * _FPS,
    first_rate=np.array([10 * _VELOCITY, 10 * _VELOCITY, 1e-5 * _FPS, 10 * _VELOCITY]) ** 2,
)
_MAHALANOBIS_GATE = 9.4877  # 95% of chi-squared with four degrees of freedom
_MOTION_WEIGHT = 0.02  # the paper's λ; small, so that motion decides only where looks do not
_CONFIDENT = 0.5


def _overlaps(scene: Scene, box_filter: BoxFilter) -> Floats:
    return ious(box_filter.boxes(scene.tracks.means[:, 0]), scene.detections.boxes_xyxy)


def _both_have_vectors(scene: Scene) -> Mask:
    return (scene.tracks.vector_counts > 0)[:, None] & (scene.detections.qualities > 0)


def _match_sort(scene: Scene) -> Assignment:
    overlaps = _overlaps(scene, _BOX_FILTER)
    assignment = Assignment(*overlaps.shape)
    assignment.match(overlaps * (overlaps >= 0.3))
    return assignment


def _match_deepsort(scene: Scene) -> Assignment:
    tracks = scene.tracks
    variances = _ASPECT_FILTER.expected_variances(tracks.means, tracks.covariances)
    motion = ((scene.measured - tracks.means[:, :1]) ** 2 / variances[:, None]).sum(axis=2)
    nearest = (tracks.vectors.astype(np.float32) @ scene.detections.vectors.T).max(axis=1)
    compared = _both_have_vectors(scene)
    # The paper fits its cosine gate to its own network; this one is fitted to whichever is in use.
    admissible = (motion <= _MAHALANOBIS_GATE) & compared & (scene.likeness.log_odds(nearest) >= 0)
    gains = admissible * (3 - _MOTION_WEIGHT * motion - (1 - _MOTION_WEIGHT) * (1 - nearest))
    assignment = Assignment(*gains.shape)
    confirmed = tracks.ids > 0
    for seen_s in np.unique(tracks.seen_s[confirmed])[::-1]:  # the cascade: the latest seen choose first
        assignment.match(gains, confirmed & (tracks.seen_s == seen_s))
    overlaps = _overlaps(scene, _ASPECT_FILTER)
    overlaps *= overlaps >= 0.3
    assignment.match(overlaps, tracks.visible | ~confirmed)
    assignment.match(
        overlaps * ~compared
    )  # the paper has a vector for every box; a missing one is no mismatch
    return assignment


def _match_botsort(scene: Scene) -> Assignment:
    tracks, detections = scene.tracks, scene.detections
    overlaps = _overlaps(scene, _BOX_FILTER)
    costs = 1 - overlaps * detections.scores
    if detections.qualities.any():
        similarities = tracks.looks @ detections.vectors.T
        alike = _both_have_vectors(scene) & (overlaps > 0.5) & (scene.likeness.log_odds(similarities) > 0)
        costs = np.where(alike, np.minimum(costs, (1 - similarities) / 2), costs)
    confident, confirmed = detections.scores >= _CONFIDENT, tracks.ids > 0
    assignment = Assignment(*overlaps.shape)
    assignment.match(0.8 - costs, confirmed, confident)
    assignment.match(overlaps - 0.5, confirmed & tracks.visible, ~confident)
    assignment.match(0.8 - costs, ~confirmed, confident)
    return assignment


def _after_three_hits(tracks: TrackTable) -> Mask:
    return tracks.hits >= 3


def _after_two_hits(tracks: TrackTable) -> Mask:
    return tracks.hits >= 2


SORT = Method(_BOX_FILTER, _match_sort, _after_three_hits, max_gap_s=1.5 / _FPS)
DEEPSORT = Method(_ASPECT_FILTER, _match_deepsort, _after_three_hits, max_gap_s=1, stored_vectors=100)
BOTSORT = Method(_BOX_FILTER, _match_botsort, _after_two_hits, max_gap_s=1, lowest_score=0.1, start_score=0.6)
