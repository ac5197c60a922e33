"""Finds the people in frames and describes them."""
