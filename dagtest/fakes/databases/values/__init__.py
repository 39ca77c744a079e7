"""Types, and single values: how each server reads, converts and prints them."""
