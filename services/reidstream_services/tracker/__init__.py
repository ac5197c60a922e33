"""Restores frame order and turns boxes into tracks."""
