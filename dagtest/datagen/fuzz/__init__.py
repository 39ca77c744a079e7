"""Runs a DAG on generated rows and dates, and reports the smallest input that breaks it."""

from dagtest.datagen.fuzz.search import FuzzTarget, fuzz

__all__ = ["FuzzTarget", "fuzz"]
