"""What the Python-level guard looks at. Importing a module registers its checks."""

from dagtest.sandbox.checks import drivers, files, network, programs

__all__ = ["drivers", "files", "network", "programs"]
