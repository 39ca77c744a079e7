"""Airflow 2's metadata database, in memory, built when something first connects."""

import sqlite3
from functools import cache

from airflow import models, settings
from airflow.models.base import Base
from airflow.models.pool import Pool
from airflow.models.tasklog import LogTemplate
from sqlalchemy import create_engine, insert
from sqlalchemy.orm import configure_mappers, scoped_session, sessionmaker
from sqlalchemy.pool import StaticPool
from sqlalchemy.schema import CreateIndex, CreateTable

from dagtest.airflow.patches import Patches


class MetadataDatabase:
    def __init__(self) -> None:
        # SQLAlchemy would do this at the first query, and so again in every fork.
        models.import_all_models()
        configure_mappers()
        self._connection: sqlite3.Connection | None = None
        self._engine = create_engine("sqlite://", creator=self._connect, poolclass=StaticPool, future=True)
        self._sessions = scoped_session(sessionmaker(bind=self._engine, autoflush=False, expire_on_commit=False))

    def install(self, patches: Patches) -> None:
        patches.set(settings, "engine", self._engine)
        patches.set(settings, "Session", self._sessions)
        patches.callback(self._sessions.remove)

    def empty(self) -> None:
        self._sessions.remove()
        if self._connection is not None:
            self._connection.rollback()
            blank_database().backup(self._connection)

    def _connect(self) -> sqlite3.Connection:
        self._connection = sqlite3.connect(":memory:", check_same_thread=False)
        blank_database().backup(self._connection)
        return self._connection


@cache
def blank_database() -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    engine = create_engine("sqlite://", creator=lambda: connection, poolclass=StaticPool, future=True)
    with engine.begin() as transaction:
        for table in Base.metadata.tables.values():
            # SQLite enforces no foreign keys, and two of them would need all of the web server's models.
            transaction.execute(CreateTable(table, include_foreign_key_constraints=[]))
            for index in table.indexes:
                transaction.execute(CreateIndex(index))
        transaction.execute(
            insert(Pool.__table__).values(pool=Pool.DEFAULT_POOL_NAME, slots=-1, include_deferred=False)
        )
        transaction.execute(insert(LogTemplate.__table__).values(filename="{{ ti.task_id }}.log", elasticsearch_id=""))
    return connection
