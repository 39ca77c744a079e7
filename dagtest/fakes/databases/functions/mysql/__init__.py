"""The functions that only MySQL has."""
