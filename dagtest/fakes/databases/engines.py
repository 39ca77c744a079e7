"""Choosing between the built-in engine and a real server."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from dagtest.fakes.activity import Stage
from dagtest.fakes.objects import BucketStore


def open_database(
    name: str, fixtures: Path | None, stage: Stage, real: Collection[str] | None, port: int, s3: BucketStore | None
) -> Any:
    """`real` is the setting real-databases, and `port` is kept free for a real server."""
    if name in (real or ()):
        from dagtest.fakes.databases.real import RealMySql, RealPostgres

        return (RealMySql if name == "mysql" else RealPostgres)(fixtures, stage, port)
    from dagtest.fakes.databases.fake import MySql, Postgres, Redshift

    if s3 is not None:
        return Redshift(fixtures, stage, s3)
    return (MySql if name == "mysql" else Postgres)(fixtures, stage)
