"""`run`: the whole pipeline on one machine, as separate processes."""
