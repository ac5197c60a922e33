"""Boxes to tracks within one camera, on arrays and seconds alone."""
