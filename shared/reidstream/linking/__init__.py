"""Tracks to site-wide identities, on arrays and seconds alone."""
