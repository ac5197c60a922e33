"""Streams, groups and leases: the only code that talks to Redis."""
