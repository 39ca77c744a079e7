"""A real MySQL or MariaDB server."""

import os
import re
import secrets
import subprocess
from pathlib import Path

from dagtest.fakes.databases.catalog.listing import USER
from dagtest.fakes.databases.flavour import MYSQL, SYSTEM_SCHEMAS
from dagtest.fakes.databases.real.database import RealDatabase
from dagtest.fakes.databases.real.process import ServerError, ServerProcess
from dagtest.fakes.databases.real.programs import find_program
from dagtest.fakes.databases.storage.tables import Name
from dagtest.fakes.databases.variables import DEFAULT_SETTINGS
from dagtest.fakes.databases.wire.mysql import PREPARE, QUERY, USE, WITH_DATABASE
from dagtest.fakes.databases.wire.mysql_values import read_counted, string_literal
from dagtest.fakes.databases.wire.stream import Body, Stream
from dagtest.fakes.listeners import HOST
from dagtest.model.obstacles import Obstacle

_OK, _ERROR = b"\0", b"\xff"
_NO_TABLE = re.compile(rb"\xff\x7a\x04#42S02Table '([^']+)'")
_NO_PRIVILEGE = re.compile(rb"\xff\xcb\x04#42000")
_PRIVILEGES = (
    "SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER, INDEX, REFERENCES, CREATE VIEW, SHOW VIEW, LOCK TABLES,"
    " TRIGGER, CREATE TEMPORARY TABLES, CREATE ROUTINE, ALTER ROUTINE, EXECUTE, EVENT, SHOW DATABASES"
)


def _program(*names: str) -> Path:
    if found := find_program(names, ["usr/sbin", "usr/bin"]):
        return found
    raise ServerError(f"real-databases lists mysql, but {' or '.join(names)} is not on PATH")


def _read(stream: Stream) -> tuple[int, bytes]:
    header = stream.read(4)
    return header[3], stream.read(int.from_bytes(header[:3], "little"))


def _write(stream: Stream, sequence: int, payload: bytes) -> None:
    stream.send(len(payload).to_bytes(3, "little") + bytes([sequence]) + payload)


class RealMySql(RealDatabase):
    flavour = MYSQL

    def _default_schema(self) -> str:
        return next(iter(self._schemas)) if len(self._schemas) == 1 else USER

    def _start(self) -> None:
        import pymysql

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
        ]
        options += [f"--sql-mode={DEFAULT_SETTINGS[MYSQL]['sql_mode']}", "--innodb-flush-log-at-trx-commit=0"]
        self._driver = pymysql
        self._connection = process.start(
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

    def _run_dumped(self, sql: str, data: bytes) -> None:
        self._execute(sql)

    def _loaded(self, name: Name) -> None:
        self._execute(f"ALTER TABLE {self._quoted(*name)} AUTO_INCREMENT = 1")

    def _sign_in(self, client: Stream, server: Stream) -> str:
        _write(client, *_read(server))
        sequence, request = _read(client)
        body = Body(request)
        (flags,) = body.unpack("<I28x")
        body.text()
        read_counted(body)
        schema = (body.text() if flags & WITH_DATABASE else "") or self._default
        self._create_schema(schema)
        _write(server, sequence, request)
        while (answer := _read(server))[1][:1] not in (_OK, _ERROR):
            _write(client, *answer)
            # MySQL 8 says in this way that a cached password matched, and wants no reply.
            if answer[1] != b"\1\3":
                _write(server, *_read(client))
        if answer[1][:1] == _OK:
            _write(server, 0, bytes([USE]) + schema.encode())
            _read(server)
        _write(client, *answer)
        return schema

    def _relay_request(self, client: Stream, server: Stream, schema: str) -> None:
        sequence, payload = _read(client)
        if sequence == 0 and payload[0] in (QUERY, PREPARE):
            # Clients that may send query attributes put an empty list of them first.
            start = 3 if payload[1:3] == b"\0\1" else 1
            if failure := self._observe(payload[start:].decode(errors="replace"), schema):
                payload = (
                    payload[:start]
                    + f"SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = {string_literal(failure.encode())}".encode()
                )
        _write(server, sequence, payload)

    def _relay_answer(self, server: Stream, client: Stream) -> None:
        sequence, payload = _read(server)
        if missing := _NO_TABLE.match(payload):
            self._note_missing(missing[1].decode())
        elif _NO_PRIVILEGE.match(payload):
            reason = "tasks may not administer the throwaway MySQL server or use its files"
            self._stage.gap(Obstacle("unsupported", reason))
        _write(client, sequence, payload)
