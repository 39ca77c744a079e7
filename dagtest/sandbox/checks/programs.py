"""Programs that Python starts."""
