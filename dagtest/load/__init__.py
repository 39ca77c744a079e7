"""Loads DAG files as one environment of the repository sees them."""
