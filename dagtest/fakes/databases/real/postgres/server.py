"""Starting a server. `initdb` takes a second, so it runs once, and each server starts on a copy of its result."""

import hashlib
import os
import re
import secrets
import shutil
import subprocess
from pathlib import Path

from dagtest.fakes.databases.real.postgres.link import Refusal, ServerLink, literal, name_of
from dagtest.fakes.databases.real.process import ServerError, ServerProcess
from dagtest.fakes.databases.real.programs import OLDEST_POSTGRES, find_postgres, postgres_install_line
from dagtest.fakes.listeners import HOST
from dagtest.repo.cachedir import user_cache_dir

USER = "dagtest"
_SUPERUSER = "dagtest_keeper"
_SETUP = Path(__file__).with_name("setup.sql")
_SETTINGS = {
    "listen_addresses": HOST, "unix_socket_directories": "", "timezone": "UTC", "datestyle": "ISO, MDY",
    "fsync": "off", "synchronous_commit": "off", "full_page_writes": "off", "wal_level": "minimal",
    "max_wal_senders": 0, "max_wal_size": "16MB", "min_wal_size": "2MB", "autovacuum": "off", "jit": "off",
    "shared_buffers": "16MB", "max_worker_processes": 0, "max_parallel_workers_per_gather": 0,
    "dynamic_shared_memory_type": "mmap", "stats_fetch_consistency": "none", "log_min_messages": "fatal",
}  # fmt: skip
_HARMLESS_EXTENSIONS = re.compile(r"postgis(_topology)?|pgrouting|vector|earthdistance|moddatetime|bloom")
"""Extensions that need a superuser, although they reach nothing outside the database."""


class Server:
    def __init__(self, port: int) -> None:
        program = find_postgres()
        if program is None:
            raise ServerError(f"Postgres is not installed; run `{postgres_install_line()}`")
        self._port, self._process = port, ServerProcess(refuses_root=True)
        try:
            data = self._process.folder / "data"
            self._fill(data, program)
            self._password = (data / "password").read_text()
            options = [f"--{name}={value}" for name, value in (_SETTINGS | {"port": port}).items()]
            self._keeper = self._process.start(
                [program, "-D", data, *options], port, lambda: self._as_superuser("template1"), (OSError, Refusal)
            )
        except BaseException:
            self._process.stop()
            raise
        self.version = self._keeper.value("SHOW server_version").split()[0]

    def _fill(self, data: Path, program: Path) -> None:
        identity = f"{program} {program.stat().st_mtime_ns} {_SETUP.read_text()}"
        pristine = user_cache_dir() / f"postgres-{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
        if pristine.is_dir():
            shutil.copytree(pristine, data, copy_function=shutil.copy)
            return
        self._initialise(data, program)
        draft = pristine.with_suffix(f".{os.getpid()}")
        shutil.copytree(data, draft)
        try:
            draft.rename(pristine)
        except OSError:
            shutil.rmtree(draft)  # Another process was faster.

    def _initialise(self, data: Path, program: Path) -> None:
        version = re.search(rb"\) (\d+)", subprocess.run([program, "--version"], capture_output=True).stdout)
        if version is None or int(version[1]) < OLDEST_POSTGRES:
            raise ServerError(f"{program} is not Postgres {OLDEST_POSTGRES} or later")
        initdb = [program.with_name("initdb"), "-D", data, "-U", _SUPERUSER, "--encoding=UTF8", "--locale=C"]
        initdb += ["--no-sync", "--wal-segsize=1"]
        try:
            self._process.prepare(*initdb, "--locale-provider=icu", "--icu-locale=en-US")
        except ServerError:
            self._process.prepare(*initdb)  # Some builds have no ICU.
        # Other users of this machine can reach the port. SCRAM would cost each connection milliseconds.
        password = secrets.token_hex()
        passwords = "".join(f"ALTER ROLE {role} PASSWORD '{password}';" for role in (USER, _SUPERUSER))
        script = f"{_SETUP.read_text()}SET password_encryption = md5;{passwords}\n"
        options = ["--exit_on_error=on", "--fsync=off"]
        self._process.prepare(program, "--single", "-j", "-D", data, *options, "template1", script=script)
        # The write-ahead log would be copied for every server, and nothing needs it after a clean stop.
        self._process.prepare(program.with_name("pg_resetwal"), data)
        (data / "password").write_text(password)
        (data / "pg_hba.conf").write_text(f"host all all {HOST}/32 password\n")

    def connect(self, database: str, options: dict[str, str] | None = None) -> ServerLink:
        return ServerLink(self._port, self._password, (options or {}) | {"user": USER, "database": database})

    def _as_superuser(self, database: str) -> ServerLink:
        return ServerLink(self._port, self._password, {"user": _SUPERUSER, "database": database})

    def create_database(self, name: str, template: str = "template1") -> None:
        """Any database of that name is dropped, with its connections."""
        self._keeper.run(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        self._keeper.run(f"CREATE DATABASE {name} TEMPLATE {template} OWNER {USER} STRATEGY file_copy")
        self._keeper.run(f"GRANT ALL ON DATABASE {name} TO PUBLIC")

    def create_role(self, role: str) -> None:
        self._keeper.run(f"CREATE ROLE {name_of(role)} BYPASSRLS ROLE {USER}")

    def create_extension(self, database: str, extension: str) -> bool:
        """Tells whether it may be had."""
        if not _HARMLESS_EXTENSIONS.fullmatch(extension):
            return False
        with self._as_superuser(database) as link:
            if not link.run(f"SELECT FROM pg_available_extensions WHERE name = {literal(extension)}"):
                return False
            link.run(f"CREATE EXTENSION IF NOT EXISTS {name_of(extension)} CASCADE")
        return True

    def stop(self) -> None:
        self._keeper.close()
        self._process.stop()
