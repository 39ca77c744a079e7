"""Keeps a repository's code away from the network, the user's credentials and the user's files."""

from dagtest.sandbox.kernel import Protections, protections
from dagtest.sandbox.sandbox import Sandbox

__all__ = ["Protections", "Sandbox", "protections"]
