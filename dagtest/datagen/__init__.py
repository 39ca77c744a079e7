"""Generated rows and dates."""
