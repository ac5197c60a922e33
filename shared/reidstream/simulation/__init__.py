"""A drawn site with known truth."""
