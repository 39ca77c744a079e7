"""Stand-ins for the services that tasks use. They sit below the hooks, and never import Airflow."""

from dagtest.fakes.hub import Fakes

__all__ = ["Fakes"]
