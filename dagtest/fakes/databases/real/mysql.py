"""A real MySQL or MariaDB server."""

import json
import os
import secrets
import socket
import subprocess
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pymysql
from dagtest_sqlglot import exp

from dagtest.fakes.activity import Stage
from dagtest.fakes.databases.catalog.listing import USER
from dagtest.fakes.databases.dumps import dumps_in, fixture_name
from dagtest.fakes.databases.errors import QueryError, SqlError
from dagtest.fakes.databases.flavour import MYSQL, SYSTEM_SCHEMAS
from dagtest.fakes.databases.given import table_from
from dagtest.fakes.databases.real.mysql_relay import MySqlRelay
from dagtest.fakes.databases.real.process import ServerError, ServerProcess
from dagtest.fakes.databases.real.programs import find_program
from dagtest.fakes.databases.storage.tables import Name
from dagtest.fakes.databases.values.plain import to_column
from dagtest.fakes.databases.values.typenames import type_named
from dagtest.fakes.databases.values.types import TEXT, SqlType
from dagtest.fakes.databases.variables import DEFAULT_SETTINGS
from dagtest.fakes.listeners import HOST
from dagtest.model.errors import InputError
from dagtest.model.tables import Column
from dagtest.repo.fixtures.tables import coerce_rows, find_tables
from dagtest.sql.text.statements import split

_PRIVILEGES = (
    "SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER, INDEX, REFERENCES, CREATE VIEW, SHOW VIEW, LOCK TABLES,"
    " TRIGGER, CREATE TEMPORARY TABLES, CREATE ROUTINE, ALTER ROUTINE, EXECUTE, EVENT, SHOW DATABASES"
)


def _program(*names: str) -> Path:
    if found := find_program(names, ["usr/sbin", "usr/bin"]):
        return found
    raise ServerError(f"real-databases lists mysql, but {' or '.join(names)} is not on PATH")


class RealMySql:
    def __init__(self, fixtures: Path | None, stage: Stage, port: int) -> None:
        self._folder, self._stage, self._port = fixtures, stage, port
        self._lock = threading.RLock()
        self._changed = True
        self._files = {fixture_name(name, MYSQL): file for name, file in find_tables(fixtures, "mysql").items()}
        self._scripts = dumps_in(fixtures, MYSQL)
        self._schemas = {*(name.schema for name in self._files), *(schema for schema, _, _ in self._scripts)} - {""}
        self._default = next(iter(self._schemas)) if len(self._schemas) == 1 else USER
        self._relay = MySqlRelay(stage, port, self._default, self._create_schema)
        self._start()
        self._version = self._execute("SELECT VERSION() AS v")[0]["v"]
        try:
            self.reset()
        except BaseException:
            self.close()
            raise

    def _start(self) -> None:
        server = _program("mysqld", "mariadbd")
        process = self._process = ServerProcess(refuses_root=False)
        data, setup, password = process.folder / "data", process.folder / "setup.sql", secrets.token_hex()
        options = [
            "--no-defaults",
            f"--datadir={data}",
            f"--tmpdir={process.folder}",
            *["--user=root"] * (os.geteuid() == 0),
        ]
        if b"MariaDB" in subprocess.run([server, "--version"], capture_output=True).stdout:
            installer = _program("mariadb-install-db", "mysql_install_db")
            process.prepare(installer, *options, "--skip-test-db", "--skip-name-resolve")
            extra = ["--innodb-log-file-size=16M"]
        else:
            process.prepare(server, *options, "--initialize-insecure")
            extra = ["--mysqlx=OFF", "--skip-log-bin"]
        setup.write_text(
            f"CREATE USER keeper IDENTIFIED BY '{password}';\nGRANT ALL ON *.* TO keeper;\n"
            f"CREATE USER {USER} IDENTIFIED BY '{USER}';\nGRANT {_PRIVILEGES} ON *.* TO {USER};\n"
        )
        options += [f"--port={self._port}", f"--bind-address={HOST}", "--socket=", f"--init-file={setup}", *extra]
        options += [
            "--skip-name-resolve",
            "--character-set-server=utf8mb4",
            "--default-time-zone=+00:00",
            "--local-infile=1",
            "--max-connections=2000",
        ]
        options += [f"--sql-mode={DEFAULT_SETTINGS[MYSQL]['sql_mode']}", "--innodb-flush-log-at-trx-commit=0"]
        self._connection: Any = process.start(
            [server, *options],
            self._port,
            lambda: pymysql.connect(host=HOST, port=self._port, user="keeper", password=password, autocommit=True),
            pymysql.OperationalError,
        )

    def _wipe(self) -> None:
        self._execute("SET foreign_key_checks = 0")
        for row in self._execute("SHOW DATABASES"):
            if row["Database"] not in SYSTEM_SCHEMAS:
                self._execute(f"DROP DATABASE {self._quoted(row['Database'])}")

    def _use(self, schema: str, checks: bool) -> None:
        self._execute(f"USE {self._quoted(schema)}")
        self._execute(f"SET foreign_key_checks = {checks}")

    def serve(self, connection: socket.socket) -> None:
        self._changed = True
        self._stage.note(f"used a real MySQL or MariaDB server, {self._version}")
        self._relay.serve(connection)

    def _execute(self, sql: str, parameters: Sequence[Any] | None = None) -> list[dict[str, Any]]:
        with self._lock, self._connection.cursor() as cursor:
            try:
                cursor.execute(sql, parameters)
            except pymysql.Error as error:
                raise QueryError(str(error).strip()) from None
            names = [column[0] for column in cursor.description or ()]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()] if names else []

    def _quoted(self, *parts: str) -> str:
        return ".".join(exp.to_identifier(part, quoted=True).sql("mysql") for part in parts)

    def _name(self, table: str) -> Name:
        return Name(*(self._default, *table.rpartition("://")[2].split("."))[-2:])

    def _create_schema(self, schema: str) -> None:
        self._execute(f"CREATE SCHEMA IF NOT EXISTS {self._quoted(schema)}")

    def reset(self) -> None:
        self._relay.failures.clear()
        if not self._changed:
            return
        self._relay.release(everyone=True)
        self._wipe()
        for schema in {self._default, *self._schemas}:
            self._create_schema(schema)
        for schema, path, statements in self._scripts:
            self._use(schema or self._default, checks=False)
            for statement, line, _ in statements:
                try:
                    self._execute(statement.text)
                except QueryError as error:
                    raise InputError(path, line, str(error)) from None
        for name, file in self._files.items():
            self.load(str(name), file.data_path or [], file.schema())
        self._use(self._default, checks=True)
        self._relay.dropped.clear()
        self._changed = False

    def load(self, table: str, rows: Any, schema: Any = None) -> None:
        name, self._changed = self._name(table), True
        known = [] if schema else [Column(column.name, column.type) for column in self._columns(name)]
        columns, typed = coerce_rows(rows, known or schema, partial=True, source=table)
        self._create_schema(name.schema)
        self._use(self._default, checks=False)
        try:
            if known:
                self._execute(f"DELETE FROM {self._quoted(*name)}")
            else:
                self._create_table(name, columns)
            documents = {column.name for column in columns if column.type in ("JSON", "RECORD")}
            for index, row in enumerate(typed):
                try:
                    self._insert(name, row, documents)
                except QueryError as error:
                    raise typed.error(index, str(error)) from None
            self._execute(f"ALTER TABLE {self._quoted(*name)} AUTO_INCREMENT = 1")
        finally:
            self._use(self._default, checks=True)

    def _create_table(self, name: Name, columns: Sequence[Column]) -> None:
        fields = table_from(name, columns, MYSQL, guessed=True).fields
        definitions = (f"{self._quoted(own.name)} {own.type} {'NOT NULL' if own.required else ''}" for own in fields)
        self._execute(f"DROP TABLE IF EXISTS {self._quoted(*name)}")
        self._execute(f"CREATE TABLE {self._quoted(*name)} ({', '.join(definitions)})")

    def _insert(self, name: Name, row: dict[str, Any], documents: set[str]) -> None:
        values = [
            json.dumps(value, default=str) if key in documents and value is not None else value
            for key, value in row.items()
        ]
        target = f"{self._quoted(*name)} ({', '.join(map(self._quoted, row))})".replace("%", "%%")
        self._execute(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(row))})", values)

    def rows(self, table: str) -> list[dict[str, Any]]:
        return self._execute(f"SELECT * FROM {self._quoted(*self._name(table))}")

    def query(self, sql: str) -> list[dict[str, Any]]:
        self._changed = True
        results = [self._execute(statement.text) for statement in split(sql, "mysql")]
        return results[-1] if results else []

    def tables(self) -> list[str]:
        found = self._execute("SELECT table_schema AS s, table_name AS t FROM information_schema.tables")
        return sorted(f"{row['s']}.{row['t']}" for row in found if row["s"] not in SYSTEM_SCHEMAS)

    def columns(self, table: str) -> list[Column]:
        if not (columns := self._columns(self._name(table))):
            raise QueryError(f"the MySQL server has no table {table}")
        return columns

    def _columns(self, name: Name) -> list[Column]:
        found = self._execute(
            "SELECT column_name AS n, data_type AS t, is_nullable AS e FROM information_schema.columns"
            " WHERE table_schema = %s AND table_name = %s ORDER BY ordinal_position",
            list(name),
        )
        return [to_column(row["n"], self._type(row["t"]), row["e"] == "NO") for row in found]

    def _type(self, name: str) -> SqlType:
        try:
            return type_named(name, MYSQL)
        except SqlError:
            return TEXT

    def finish_task(self) -> None:
        self._relay.release()

    def fail_next(self, message: str = "dagtest was told to fail this statement") -> None:
        self._relay.failures.append(message)

    def close(self) -> None:
        self._connection.close()
        self._process.stop()
