"""Templates that fail, are never rendered, or pull what is not there."""
