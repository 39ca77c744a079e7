"""Commits and comments."""
