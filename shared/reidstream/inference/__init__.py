"""Model files and the runtimes that execute them."""
