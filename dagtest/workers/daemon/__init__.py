"""A resident process that keeps one repository's workers ready, and lends them to commands."""
