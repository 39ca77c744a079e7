"""Choosing between the built-in engine and a real server."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from dagtest.fakes.activity import Stage
from dagtest.fakes.databases.real.process import ServerError
from dagtest.fakes.databases.real.programs import find_postgres, postgres_install_line
from dagtest.fakes.objects import BucketStore


def open_database(
    name: str, fixtures: Path | None, stage: Stage, real: Collection[str] | None, port: int, s3: BucketStore | None
) -> Any:
    """`real` is the setting real-databases, and `port` is kept free for a real server."""
    if name == "mysql" and name in (real or ()):
        from dagtest.fakes.databases.real.mysql import RealMySql

        return RealMySql(fixtures, stage, port)
    remedy, note = f"stub the task, or add {name} to real-databases", None
    if name == "postgres" and real is None and find_postgres() is None:
        remedy = f"install Postgres (`{postgres_install_line()}`), which dagtest then uses by itself"
    elif name == "postgres" and (real is None or name in real):
        from dagtest.fakes.databases.real.postgres import RealPostgres

        try:
            return RealPostgres(fixtures, stage, port)
        except (ServerError, OSError) as error:
            if real is not None:
                raise
            remedy = "stub the task, or mend the Postgres installation"
            note = f"the built-in Postgres is used, since the real one cannot start: {error}"
    from dagtest.fakes.databases.fake import MySql, Postgres, Redshift

    if s3 is not None:
        return Redshift(fixtures, stage, s3)
    database = (MySql if name == "mysql" else Postgres)(fixtures, stage)
    database.explain(remedy, note)
    return database
