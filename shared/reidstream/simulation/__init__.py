"""A drawn site with known truth."""

from reidstream.simulation.footage import write_site
from reidstream.simulation.sightings import SimulatedFrame, simulate_detections

__all__ = ["SimulatedFrame", "simulate_detections", "write_site"]
