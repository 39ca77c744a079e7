"""Finding the servers that are installed."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

OLDEST_POSTGRES = 15
"""Older servers pass their statistics over UDP, which the sandbox blocks."""
_POSTGRES_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
    "home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
    "Applications/Postgres.app/Contents/Versions/*/bin",
)
"""Where Debian, the RPM packages, Homebrew and Postgres.app put it without adding it to PATH."""


def find_program(names: Sequence[str], usual_folders: Sequence[str]) -> Path | None:
    """On PATH, beside Python, or else the newest in the usual folders."""
    usual = sorted((path for pattern in usual_folders for path in Path("/").glob(pattern)), key=_numbers, reverse=True)
    path = os.pathsep.join([os.environ.get("PATH", ""), str(Path(sys.executable).parent), *map(str, usual)])
    return next((Path(found) for name in names if (found := shutil.which(name, path=path))), None)


def find_postgres() -> Path | None:
    """The server's program. Packages of only the client have `initdb` too, but not this."""
    found = find_program(["postgres"], _POSTGRES_FOLDERS)
    return found and found.resolve()


def postgres_install_line() -> str:
    return "brew install postgresql@17" if sys.platform == "darwin" else "apt install postgresql"


def _numbers(path: Path) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", str(path))]
