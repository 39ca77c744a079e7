"""Starts the fakes that need another fake or a port. Each imports only its own code."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dagtest.fakes.hub import Fakes


def bigquery(fakes: Fakes) -> Any:
    from dagtest.fakes.bigquery import BigQuery

    return BigQuery(fakes.fixtures, fakes.stage, fakes.gcs, lambda: fakes.project)


def _database(name: str, fakes: Fakes) -> Any:
    from dagtest.fakes.databases.engines import open_database

    port, s3 = (0, fakes.s3) if name == "redshift" else (fakes.port(f"real {name}"), None)
    return open_database(name, fakes.fixtures, fakes.stage, fakes.real_databases, port, s3)


mysql, postgres, redshift = (partial(_database, name) for name in ("mysql", "postgres", "redshift"))
