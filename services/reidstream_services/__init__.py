"""One small package per process, and the command line."""
