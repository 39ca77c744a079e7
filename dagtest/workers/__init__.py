"""Worker processes, their limits, and the cache of their results."""
