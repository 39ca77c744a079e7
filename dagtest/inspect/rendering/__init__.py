"""What the templates of a task give when they are rendered."""
