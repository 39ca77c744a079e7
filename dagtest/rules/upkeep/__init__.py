"""Unused ignore comments, and files that a commit leaves out."""
