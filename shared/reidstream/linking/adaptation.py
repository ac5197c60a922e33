"""Fit the comparison to the site, from the latest visits: each camera's mean, and the usual cosines."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from reidstream.arrays import Floats, unit_length
from reidstream.linking import crowd
from reidstream.linking.comparison import Comparison
from reidstream.linking.gallery import Gallery
from reidstream.linking.learned import APPEARANCE, DAMPING, Learned
from reidstream.linking.levels import fit_levels
from reidstream.linking.records import Visit, in_time
from reidstream.linking.views import summary
from reidstream.linking.whitening import fit_damping

CAMERA_SAMPLE = 256
SITE_SAMPLE = 400
# People whom the prior is worth. With two people, an unshrunk mean would be those two.
SITE_PRIOR = 6.0
CAMERA_PRIOR = 6.0
NO_PRIOR = 0.3  # without a calibration the prior is zero, which may be far from everybody
FEWEST_FOR_A_METRIC = 4


class Adaptation:
    def __init__(self, comparison: Comparison, gallery: Gallery, learned: Learned) -> None:
        self._comparison, self._gallery, self._learned = comparison, gallery, learned
        self._changes = Counter(dict(learned.read("changes", int)))
        self._noted: set[str] = set()

    def note_change(self, camera: str) -> None:
        self._noted.add(camera)
        for name in ((), (camera,)):
            self._set_changes(name, self._changes[name] + 1)

    def gather_crowd(self) -> None:
        self._comparison.set_crowd(self._gallery.newest_people(crowd.SIZE))

    def refresh(self) -> None:
        """Refit whatever has changed by a good part of itself, so that the cost per visit stays flat."""
        noted, self._noted, gallery = sorted(self._noted), set(), self._gallery
        if noted and self._changes[()] > min(len(gallery.visits), SITE_SAMPLE) / 2:
            self._fit_site()
        for camera in noted:
            if self._changes[camera,] > min(len(gallery.by_camera[camera]), CAMERA_SAMPLE) / 3:
                self._fit_camera(camera)

    def refit(self) -> None:
        """Leave no trace of the visits that have gone."""
        self._fit_site()
        for camera in sorted(self._gallery.by_camera):
            self._fit_camera(camera)

    def _fit_site(self) -> None:
        cameras = [visits for visits in self._gallery.by_camera.values() if visits]
        each = max(SITE_SAMPLE // max(len(cameras), 1), 8)
        sample = sorted((visit for visits in cameras for visit in _usable(visits[-each:])), key=in_time)[
            -SITE_SAMPLE:
        ]
        comparison = self._comparison
        self._fit_mean((), sample, comparison.prior_mean, SITE_PRIOR if comparison.calibration else NO_PRIOR)
        self._fit_damping(sample)
        if len(sample) > 1:
            self.gather_crowd()
            comparison.levels = fit_levels(comparison, sample, self._gallery.visits)
            self._learned.write(comparison.levels, "levels")

    def _fit_damping(self, sample: Sequence[Visit]) -> None:
        damping, people = None, len({visit.identity for visit in sample})
        if people >= FEWEST_FOR_A_METRIC:
            views = [self._comparison.offsets(visit.vectors, visit.camera) for visit in sample]
            means = np.array([each.mean(0) for each in views])
            residuals = np.vstack(
                [each - mean for each, mean in zip(views, means, strict=True) if len(each) > 1] or [means[:0]]
            )
            damping = fit_damping(residuals, unit_length(means), people)
        self._comparison.set_damping(damping)
        self._learned.write(damping, DAMPING)

    def _fit_camera(self, camera: str) -> None:
        sample = _usable(self._gallery.by_camera[camera][-CAMERA_SAMPLE:])
        prior = self._comparison.means.get((), self._comparison.prior_mean)
        self._fit_mean((camera,), sample, prior, CAMERA_PRIOR)

    def _fit_mean(self, name: tuple[str, ...], visits: Sequence[Visit], prior: Floats, worth: float) -> None:
        means = self._comparison.means
        means.pop(name, None)
        if visits:
            counts = Counter(visit.identity for visit in visits)
            shares = np.array([1 / counts[visit.identity] for visit in visits], np.float32)
            total = shares @ np.array([summary(visit)[0] for visit in visits])
            means[name] = (total + worth * prior) / (len(counts) + worth)
        self._learned.write(means.get(name), APPEARANCE, *name)
        self._set_changes(name, 0)

    def _set_changes(self, name: tuple[str, ...], count: int) -> None:
        self._changes[name] = count
        self._learned.write(count or None, "changes", *name)


def _usable(visits: Iterable[Visit]) -> list[Visit]:
    return [visit for visit in visits if visit.weights and visit.identity]
