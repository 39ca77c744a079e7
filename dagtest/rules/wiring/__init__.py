"""Tasks and DAGs that do not fit together."""
