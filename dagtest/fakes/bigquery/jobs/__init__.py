"""Query, load, extract and copy jobs."""
