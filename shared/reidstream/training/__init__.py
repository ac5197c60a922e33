"""Networks, losses and export: the only code that imports torch."""
