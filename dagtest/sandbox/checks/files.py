"""Reads of credentials, and changes outside the scratch area, made from Python."""
