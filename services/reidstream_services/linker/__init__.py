"""Gives tracks identities; writes the gallery and the events."""
