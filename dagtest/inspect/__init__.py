"""Turns loaded DAGs into the plain facts that rules read. It runs no task."""
