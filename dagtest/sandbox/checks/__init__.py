"""What the Python-level guard looks at. Importing a module registers its checks."""

from dagtest.sandbox.checks import files, network, programs

__all__ = ["files", "network", "programs"]
