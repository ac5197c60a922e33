"""Re-identification networks, and how they are trained and exported."""
