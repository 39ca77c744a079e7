"""The files of a DAG repository: settings, discovery, config, fixtures and git."""
