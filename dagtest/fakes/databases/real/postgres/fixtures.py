"""Loading a fixtures folder into the server."""

from pathlib import Path
from typing import Any

from dagtest.fakes.databases.dumps import dumps_in, fixture_name
from dagtest.fakes.databases.flavour import POSTGRES
from dagtest.fakes.databases.real.postgres.definitions import DdlStep, Definitions
from dagtest.fakes.databases.real.postgres.link import name_of
from dagtest.fakes.databases.real.postgres.tables import Tables
from dagtest.fakes.databases.storage.tables import Name
from dagtest.fakes.databases.values.plain import optional
from dagtest.model.errors import InputError
from dagtest.model.tables import Column
from dagtest.repo.fixtures.tables import coerce_rows, find_tables


def load_fixtures(folder: Path | None, tables: Tables, definitions: Definitions) -> None:
    """A statement that needs an object of a later file waits for it. One that cannot run costs only its own object."""
    files = {fixture_name(name, POSTGRES): file for name, file in find_tables(folder, "postgres").items()}
    steps = [
        DdlStep(statement, path, line, schema, data)
        for schema, path, statements in dumps_in(folder, POSTGRES)
        for statement, line, data in statements
    ]
    for schema in dict.fromkeys(step.schema for step in steps):
        tables.create_schema(schema)
    waiting = _run(steps, definitions)
    while any([definitions.simplify(step) for step in waiting]):  # noqa: C419 (each must be called)
        waiting = _run(waiting, definitions)
    for name, file in files.items():
        if not tables.kind(name):
            load_table(tables, name, file.data_path or [], file.schema(), is_fixture=True)
        elif file.data_path:
            load_table(tables, name, file.data_path, None, is_fixture=True)
    for step in _run(waiting, definitions):
        definitions.set_aside(step)
    definitions.finish()
    with_data = {name for name, file in files.items() if file.data_path}
    tables.facts.unfilled = {name for name in tables.names("rp") if name not in with_data and tables.is_empty(name)}
    tables.refresh_views(tables.names("m"))


def _run(steps: list[DdlStep], definitions: Definitions) -> list[DdlStep]:
    """Go round until no more can be run, and give the rest."""
    while True:
        refused = []
        for step in steps:
            if not definitions.run(step):
                if definitions.is_mistake(step):
                    raise InputError(step.path, step.line, str(step.refusal))
                refused.append(step)
        if len(refused) in (0, len(steps)):
            return refused
        steps = refused


def load_table(tables: Tables, name: Name, rows: Any, schema: Any, is_fixture: bool = False) -> None:
    """Without `schema`, a known table keeps its definition. Rows that are given for a view stand in for its query."""
    is_empty = isinstance(rows, list) and not rows
    # New rows give a better guess than old ones, unless there are none.
    fields = [] if schema or (name in tables.facts.guessed and not is_empty) else tables.fields(name)
    known = optional(own.column for own in fields)
    columns, typed = coerce_rows(rows, known or schema, partial=True, source=str(name))
    if is_fixture and not (known or schema):
        # Inference follows BigQuery, whose TIMESTAMP has a zone. In Postgres most have none.
        columns = [Column(own.name, "DATETIME") if own.type == "TIMESTAMP" else own for own in columns]
    if not known or tables.kind(name) in ("v", "m"):
        tables.create(name, columns, guessed=not (known or schema))
    elif not is_fixture:
        tables.link.run(f"DELETE FROM {name_of(*name)}")
    tables.add_rows(name, typed)
