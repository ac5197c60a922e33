"""Everything that a decision rests on."""

from typing import NamedTuple

from reidstream.linking.comparison import Comparison
from reidstream.linking.gallery import Gallery
from reidstream.linking.overlaps import Overlaps
from reidstream.linking.places import Places
from reidstream.linking.routes import Routes


class Knowledge(NamedTuple):
    gallery: Gallery
    comparison: Comparison
    routes: Routes
    places: Places
    overlaps: Overlaps
