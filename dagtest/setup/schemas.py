"""Finding the schemas that a repository already has, for the `schemas` setting."""

import json
import posixpath
import re
from collections import defaultdict
from pathlib import Path

from dagtest.model.settings import Settings
from dagtest.repo.schema_files import files_below, schema_files
from dagtest.sql.schemas.alembic import is_migration
from dagtest.sql.schemas.repository import is_field_list

_SAMPLED_BYTES = 2**18
_NOT_PRODUCTION = {"test", "tests", "docs", "examples", "logs", "target", "build", "dist", "macros"}
_CREATES = re.compile(r"^\s*CREATE\s+(?:(?!TEMP)\w+\s+){0,3}TABLE\s+(?:IF NOT EXISTS\s+)?[^\s(]+\s*\(", re.I | re.M)
_DBT_COLUMNS = re.compile(r"^(?:models|sources|seeds|snapshots):$.*^\s+columns:", re.MULTILINE | re.DOTALL)


def unused_schemas(settings: Settings) -> list[str]:
    """Entries for the folders that hold schemas which the setting does not name."""
    root = Path(settings.root)
    named = {file.path for file in schema_files(root, settings.schemas)}
    field_lists: set[str] = set()
    others: dict[str, list[str]] = defaultdict(list)
    for path in files_below(root):
        relative = path.relative_to(root)
        if (
            path in named
            or _NOT_PRODUCTION & set(relative.parts)
            or path.is_relative_to(settings.path(settings.fixtures))
        ):
            continue
        with path.open("rb") as file:
            text = file.read(_SAMPLED_BYTES).decode(errors="replace").replace("\r\n", "\n").removeprefix("\ufeff")
        if is_field_list(path, text) and "schema" in relative.as_posix().lower():
            # In `orders/schema.json`, the folder is the table.
            holder = relative.parent if path.stem.lower() == "schema" else relative
            field_lists.add((holder.parent if holder.parent.parts else relative).as_posix())
        elif _holds_tables(path, text):
            others[relative.parts[0]].append((relative.parent if relative.parent.parts else relative).as_posix())
    return sorted(field_lists | set(map(posixpath.commonpath, others.values())))


def _holds_tables(path: Path, text: str) -> bool:
    match path.suffix.lower():
        case ".py":
            return is_migration(text)
        case ".json":
            return path.name == "catalog.json" and "dbt_schema_version" in text
        case ".yml" | ".yaml":
            return bool(_DBT_COLUMNS.search(text))
    return bool(_CREATES.search(text))


def setting_line(entries: list[str]) -> str:
    return f"schemas = {json.dumps(entries, ensure_ascii=False)}"
