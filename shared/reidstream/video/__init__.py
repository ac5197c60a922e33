"""Pictures from files, folders and cameras, and the test for motion."""
