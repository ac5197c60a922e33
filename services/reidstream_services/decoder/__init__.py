"""Reads sources and publishes frames."""
