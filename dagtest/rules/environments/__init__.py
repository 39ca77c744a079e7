"""Environments that write each other's data."""
