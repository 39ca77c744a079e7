"""Finding the statements that define one object among a repository's DDL and migration files."""

import re
from pathlib import Path
from typing import NamedTuple

from dagtest.fakes.activity import Stage
from dagtest.fakes.databases.dumps import subject_of
from dagtest.fakes.databases.flavour import Flavour
from dagtest.fakes.databases.storage.tables import Name
from dagtest.sql.text.statements import Statement

_CHOSEN_SCHEMA = re.compile(r"(?i)(?:^USE|search_path\s*(?:=|TO))\s*['\"`]?(\w+)")
_TEMPORARY = re.compile(r"^ CREATE (?:\w+ )?TEMP")


class Found(NamedTuple):
    statement: Statement
    path: Path
    line: int
    schema: str
    """Of the names that have none."""


def find_ddl(stage: Stage, flavour: Flavour, kind: str, name: Name) -> tuple[list[Found], bool]:
    """Give them in the order in which to run them, and whether the files agree on how a table is created."""
    creating, migrating, altering = list[Found](), list[Found](), list[Found]()
    for script in (script for script in stage.ddl_scripts(flavour.value) if script.mentions(name.table)):
        in_own_folder = name.schema in script.file.shown.split("/")
        schema = name.schema if in_own_folder else flavour.default_schema or name.schema
        for definition in script.definitions(flavour.value):
            statement = definition.statement
            if statement.verb in ("USE", "SET") and (chosen := _CHOSEN_SCHEMA.search(statement.text)):
                schema = chosen[1]
            subject = subject_of(statement, flavour)
            is_about = subject and subject.kind == kind and Name(*(schema, *subject.parts)[-2:]) == name
            if subject and is_about and statement.find(_TEMPORARY) is None:
                group = migrating if script.is_migration else creating if subject.role == "creates" else altering
                group.append(Found(statement, script.file.path, definition.line, schema))
    if kind != "table":
        return creating + migrating, True
    creating.sort(key=lambda found: name.table not in found.path.stem)
    versions = {found.statement.outline for found in creating}
    start = migrating if any(found.statement.verb == "CREATE" for found in migrating) else creating[:1] + migrating
    return start + altering if start else [], len(versions) < 2
