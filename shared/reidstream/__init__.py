"""Follow people across cameras that do not overlap."""
