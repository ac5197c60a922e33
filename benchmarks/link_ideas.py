"""Ways to take one idea out of the linker. The product has no such switches, so these patch it."""

from unittest.mock import patch

from reidstream.linking import adaptation, crowd, likeness, moves
from reidstream.linking.adaptation import Adaptation
from reidstream.linking.agenda import Agenda
from reidstream.linking.comparison import prior_levels
from reidstream.linking.overlaps import Overlaps
from reidstream.linking.places import Places
from reidstream.linking.routes import Routes


def _only_while_open(agenda, visit, time_s, certainty, postpone=Agenda.postpone):
    if not visit.ended:
        postpone(agenda, visit, time_s, certainty)


IDEAS = {
    "camera means": lambda: patch.object(Adaptation, "_fit_mean", lambda *_: None),
    "the site's own cosines": lambda: patch.object(
        adaptation, "fit_levels", lambda comparison, *_: prior_levels(comparison.calibration)
    ),
    "the site's metric": lambda: patch.object(Adaptation, "_fit_damping", lambda *_: None),
    "the discount on common looks": lambda: patch.object(crowd, "STRENGTH", 0),
    "learned routes": lambda: patch.multiple(Routes, count=lambda *_: None, count_visit=lambda *_: None),
    "joint assignment": lambda: patch.object(moves, "CONTESTED", ()),
    "looks after a track's end": lambda: patch.object(Agenda, "postpone", _only_while_open),
}
# These need boxes, which streams of crops lack.
VIDEO_IDEAS = IDEAS | {
    "poses": lambda: patch.object(likeness, "FACING", 0),
    "places of exit and entry": lambda: patch.object(Places, "log_odds", lambda *_: 0.0),
    "maps between overlapping views": lambda: patch.object(Overlaps, "hint", lambda *_: []),
}
