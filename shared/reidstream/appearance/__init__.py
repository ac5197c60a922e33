"""Embedders, crop quality and pose: what a person looks like."""
