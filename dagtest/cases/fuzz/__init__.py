"""Runs a DAG on generated rows and dates, and shrinks what breaks it."""

from dagtest.cases.fuzz.search import fuzz

__all__ = ["fuzz"]
