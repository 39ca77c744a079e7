"""Evaluating a query in its session, against tables, views and metadata."""
