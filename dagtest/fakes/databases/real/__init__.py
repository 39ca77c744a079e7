"""Throwaway MySQL, MariaDB and Postgres servers behind the interface of the fakes."""

from dagtest.fakes.databases.real.mysql import RealMySql
from dagtest.fakes.databases.real.postgres import RealPostgres

__all__ = ["RealMySql", "RealPostgres"]
