"""Checking the shell commands that tasks would run."""
