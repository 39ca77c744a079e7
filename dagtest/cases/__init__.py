"""Test cases as data: YAML files, row comparison, and generated inputs."""
