"""What the Python code of a task shows without being run."""
