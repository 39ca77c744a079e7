"""Names, folders and config files, as the `conventions` settings or a preset describe them."""
