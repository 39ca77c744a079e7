"""Turning exported or existing schemas into fixtures."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from dagtest.model.errors import InputError
from dagtest.model.settings import Settings
from dagtest.repo.fixtures.tables import SCHEMA_SUFFIX
from dagtest.repo.text import read_text
from dagtest.report.words import count, listing
from dagtest.setup.importing.exports import read_export
from dagtest.setup.importing.writing import create_table, exported_columns, schema_json
from dagtest.setup.plan import Edit, SetupPlan
from dagtest.sql.schemas.catalog import Catalog
from dagtest.sql.schemas.known import name_of
from dagtest.sql.schemas.repository import MAX_SCHEMA_BYTES, RepositorySchemas

_THREE_PARTS = ("bigquery", "snowflake")
_EXPORTED = re.compile(r'"column_name"\s*:', re.IGNORECASE)


class _ImportedTable(NamedTuple):
    service: str
    parts: tuple[str, ...]
    suffix: str
    text: str


def plan_import(settings: Settings, files: Sequence[Path], service: str | None, into: str, force: bool) -> SetupPlan:
    """`into` gives the leading parts of names that lack them."""
    plan, kept, seen = SetupPlan(), [], set[Path]()
    catalog = Catalog(settings.path(settings.fixtures), Path(settings.root))
    for file in files:
        for fixture in _exported(file, service) if _is_export(file) else _existing(file, service, plan):
            parts = _completed(fixture, into, file)
            uri = f"{fixture.service}://{'.'.join(parts)}"
            if not (path := fixture_path(settings, fixture.service, parts, fixture.suffix)):
                plan.notes.append(f"{uri} is left out, as no file can have its name.")
                continue
            if path in seen:
                raise InputError(file, None, f"{uri} is in the input twice")
            seen.add(path)
            stated = catalog.stated_in(name_of(uri, None))
            if stated and stated != catalog.relative(path):
                plan.notes.append(f"{uri} is left out, as {stated} has its schema.")
            elif not path.exists():
                plan.edits.append(Edit(path, fixture.text, quiet=True))
            elif (before := read_text(path)) != fixture.text and force:
                plan.edits.append(Edit(path, fixture.text, before))
            elif before != fixture.text:
                kept.append(catalog.relative(path))
    if kept:
        plan.notes.append(
            f"Kept {count(len(kept), 'file')} with other contents: {listing(kept)}. --force replaces them."
        )
    return plan


def fixture_path(settings: Settings, service: str, parts: Sequence[str], suffix: str) -> Path | None:
    """None for a name that is no plain file name."""
    if any(not part or part.startswith((".", "~")) or set(part) & set("/\\*\0") for part in parts) or "." in parts[-1]:
        return None
    return settings.path(settings.fixtures).joinpath(service, *parts[:-1], parts[-1] + suffix)


def _is_export(file: Path) -> bool:
    if file.suffix.lower() == ".json":
        text = read_text(file, MAX_SCHEMA_BYTES)
        return bool(_EXPORTED.search(text)) and "dbt_schema_version" not in text
    return not file.is_dir() and file.suffix.lower() not in (".sql", ".ddl", ".yml", ".yaml", ".py")


def _exported(file: Path, service: str | None) -> Iterator[_ImportedTable]:
    for table in read_export(file, service):
        names = [row["column_name"] for _, row in table.rows]
        if len(set(names)) < len(names):
            line, row = next(pair for index, pair in enumerate(table.rows) if names[index] in names[:index])
            raise InputError(file, line, f"{'.'.join(table.parts)} has the column {row['column_name']} twice")
        if table.service in _THREE_PARTS:
            yield _ImportedTable(
                table.service, table.parts, SCHEMA_SUFFIX, schema_json(list(exported_columns(table, file)))
            )
        else:
            yield _ImportedTable(table.service, table.parts, ".sql", create_table(table, file))


def _existing(file: Path, service: str | None, plan: SetupPlan) -> Iterator[_ImportedTable]:
    if service is None:
        raise InputError(file, None, "give --service, to say which database has these tables")
    schemas = RepositorySchemas(file.resolve().parent, [f"{file.resolve().name} for {service}"])
    if not (names := schemas.tables(service)):
        raise InputError(file, None, "this holds no table's schema, and is no export of INFORMATION_SCHEMA.COLUMNS")
    for name in names:
        known = schemas.find(name)
        if known and known.is_typed and not known.names_doubt:
            yield _ImportedTable(service, name.parts, SCHEMA_SUFFIX, schema_json(known.columns))
        elif known:
            plan.notes.append(f"{name} is left out, as {known.origin} does not give all its columns and types.")


def _completed(fixture: _ImportedTable, into: str, file: Path) -> tuple[str, ...]:
    wanted = 3 if fixture.service in _THREE_PARTS else 2
    parts = (*[part for part in into.split(".") if part][: max(wanted - len(fixture.parts), 0)], *fixture.parts)
    if len(parts) < wanted:
        example = {"bigquery": "PROJECT.DATASET", "snowflake": "DATABASE.SCHEMA"}.get(fixture.service, "SCHEMA")
        raise InputError(file, None, f"it does not say where the table {'.'.join(parts)} is; give --into {example}")
    return parts[-wanted:]
