"""Scores and data sets."""
