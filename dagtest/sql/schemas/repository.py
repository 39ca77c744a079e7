"""The schemas that a repository already has, in the files that the `schemas` setting names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import yaml
from msgspec.structs import replace

from dagtest.model.errors import InputError
from dagtest.repo.fixtures.schema import read_schema
from dagtest.repo.schema_files import SchemaFile, schema_files
from dagtest.repo.text import read_text
from dagtest.repo.yamlfile import parse_json
from dagtest.sql.schemas.alembic import is_migration, migrations
from dagtest.sql.schemas.dbt import Described, described_tables
from dagtest.sql.schemas.ddl import DdlDefinition, Script, in_order
from dagtest.sql.schemas.known import Known, SchemaName, name_of
from dagtest.sql.schemas.replay import ANYWHERE, replay

MAX_SCHEMA_BYTES = 256 * 2**20

_DOCUMENTS = (".json", ".yml", ".yaml")
_REFERENCE = re.compile(r'"id"\s*:\s*"([\w.:-]+):(\w+)\.([^"]+)"')
_AFFIXES = re.compile(r"^schema[._-]|[._-](?:bq[._-])?schema$", re.IGNORECASE)
_FIELD_LIST = re.compile(r'\s*\[\s*\{.*"name"|\s*\{.*"fields"\s*:\s*\[', re.DOTALL | re.IGNORECASE)
_YAML_FIELDS = re.compile(r"^fields:", re.MULTILINE)

_Candidate = tuple[tuple[str, ...], Known]
"""As much of a table's name as a file gives, and the columns."""


class RepositorySchemas:
    """Reads only the files that name a table which is asked for. Raises UsageError for a file that it cannot read."""

    def __init__(self, root: Path = Path(), entries: Sequence[str] = ()) -> None:
        self._root, self._entries = root, entries
        self._found: dict[SchemaName, Known | None] = {}
        self._documents: dict[SchemaFile, dict[str, list[Described]]] = {}

    def find(self, name: SchemaName) -> Known | None:
        name = name._replace(server=None)
        if name not in self._found:
            # A view may lead back to itself.
            self._found[name] = None
            try:
                self._found[name] = _best(name, [*self._from_ddl(name), *self._from_documents(name)])
            except InputError:
                del self._found[name]
                raise
        return self._found[name]

    def tables(self, service: str) -> list[SchemaName]:
        """The names of all the tables, each as full as its file gives it."""
        names = [one.table for script in self.scripts(service) for one in script.definitions(service)]
        for file, text in self._texts.items():
            if _suffix(file) in _DOCUMENTS and is_field_list(file.path, text):
                names.append(tuple(_table_of(file, text)))
            elif _suffix(file) in _DOCUMENTS:
                names += [table.parts for tables in self._described(file).values() for table in tables]
        return [name_of(f"{service}://{'.'.join(parts)}", None) for parts in dict.fromkeys(filter(None, names))]

    def scripts(self, service: str) -> list[Script]:
        return [script for script in self._scripts if script.text and service in script.services]

    @cached_property
    def _texts(self) -> dict[SchemaFile, str]:
        return {file: read_text(file.path, MAX_SCHEMA_BYTES) for file in schema_files(self._root, self._entries)}

    @cached_property
    def _scripts(self) -> list[Script]:
        texts = self._texts.items()
        in_python = {file: text for file, text in texts if _suffix(file) == ".py" and is_migration(text)}
        scripts = [Script(file, text) for file, text in texts if _suffix(file) in (".sql", ".ddl")]
        for file, text in migrations(in_python):
            scripts.append(Script(file._replace(service=file.service or "postgres"), text))
        return scripts

    def _from_ddl(self, name: SchemaName) -> Iterator[_Candidate]:
        table = name.parts[-1].lower()
        names, definitions = {table}, self._about(name, {table})
        while former := _former_names(definitions) - names:
            names |= former
            definitions = self._about(name, names)

        def others(other: SchemaName) -> Known | None:
            return None if other.parts[-1].lower() in names else self.find(_placed(other, name))

        for own, known in replay([(one, ANYWHERE) for one in definitions], name.service, others).items():
            if known and own.parts[-1].lower() == table:
                is_migrated = any(script.is_migration and script.file.shown == known.origin for script in self._scripts)
                known = replace(known, may_be_outdated=not is_migrated)
                yield tuple(part for part in own.parts if part != ANYWHERE), known

    def _about(self, name: SchemaName, tables: set[str]) -> list[DdlDefinition]:
        def concerns(one: DdlDefinition) -> bool:
            return one.shapes_tables and (not one.table or one.table[-1].lower() in tables or _renames_to(one, tables))

        scripts = [
            script
            for script in self._scripts
            if script.file.may_describe(name.service, str(name)) and any(map(script.mentions, tables))
        ]
        return in_order([list(filter(concerns, script.definitions(name.service))) for script in scripts], scripts)

    def _from_documents(self, name: SchemaName) -> Iterator[_Candidate]:
        table = name.parts[-1].lower()
        for file, text in self._texts.items():
            if _suffix(file) not in _DOCUMENTS or not file.may_describe(name.service, str(name)):
                continue
            parts = _table_of(file, text)
            if parts[-1].lower() == table and is_field_list(file.path, text):
                if (file.service or "bigquery") == name.service:
                    yield _field_list(file, text, parts, name)
            elif "columns" in text and (table in text or table in text.lower()):
                for described in self._described(file).get(table, ()):
                    if described.service in (None, name.service):
                        yield described.parts, described.known(name.service, file.shown)

    def _described(self, file: SchemaFile) -> dict[str, list[Described]]:
        if file not in self._documents:
            by_table = defaultdict(list)
            for described in described_tables(_document(file, self._texts[file])):
                by_table[described.parts[-1].lower()].append(described)
            self._documents[file] = by_table
        return self._documents[file]


def is_field_list(path: Path, text: str) -> bool:
    """Whether a file looks like the output of `bq show`."""
    is_listed = _FIELD_LIST.match(text) if path.suffix.lower() == ".json" else _YAML_FIELDS.search(text)
    return bool(is_listed) and "type" in text.lower() and '"namespace"' not in text and '"record",' not in text[:80]


def _suffix(file: SchemaFile) -> str:
    return file.path.suffix.lower()


def _document(file: SchemaFile, text: str) -> object:
    if _suffix(file) == ".json":
        return parse_json(text, file.path)
    try:
        # As dbt reads it: a key may stand twice, and anchors may be merged.
        return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(
            file.path, mark and mark.line + 1, f"not valid YAML: {getattr(error, 'problem', error)}"
        ) from None


def _table_of(file: SchemaFile, text: str) -> list[str]:
    """From `orders.json`, `orders_schema.json`, `raw.orders.json` or `orders/schema.json`, or from `bq show`."""
    if '"tableReference"' in text and (reference := _REFERENCE.search(text)):
        return list(reference.groups())
    stem = file.path.stem
    return (file.path.parent.name if stem.lower() == "schema" else _AFFIXES.sub("", stem)).split(".")


def _field_list(file: SchemaFile, text: str, parts: list[str], name: SchemaName) -> _Candidate:
    is_bare = "tableReference" not in text
    known = Known(tuple(read_schema(file.path)), file.shown, may_be_outdated=True, may_describe_loads=is_bare)
    if len(parts) > 1 or len(name.parts) == 1:
        return tuple(parts), known
    dataset = name.parts[-2]
    if dataset.lower() in file.shown.lower().split("/"):
        return (dataset, *parts), known
    if set(file.folders) - set(parts) and file.tables == "*":
        known = known.doubted(f"{file.shown} may describe a table of the same name in another dataset")
    return tuple(parts), known


def _placed(other: SchemaName, near: SchemaName) -> SchemaName:
    """A bare name in a table's DDL is in that table's own schema."""
    return other._replace(parts=(*near.parts[:-1], other.parts[-1])) if ANYWHERE in other.parts else other


def _renames_to(definition: DdlDefinition, tables: set[str]) -> bool:
    statement = definition.statement
    is_rename = statement.verb == "RENAME" or " RENAME TO " in statement.outline
    return is_rename and statement.name_at(len(statement.tokens) - 1)[0].lower() in tables


def _former_names(definitions: list[DdlDefinition]) -> set[str]:
    return {definition.table[-1].lower() for definition in definitions if definition.table}


def _best(name: SchemaName, candidates: list[_Candidate]) -> Known | None:
    """The surest columns win, and then the fullest name. One that is as likely, and disagrees, puts them in doubt."""
    folded = SchemaName(name.service, tuple(part.lower() for part in name.parts))
    ranked = [
        (not known.names_doubt, min(len(parts), len(name.parts), 2), known)
        for parts, known in candidates
        if folded.may_be(SchemaName(name.service, tuple(part.lower() for part in parts)))
    ]
    if not ranked:
        return None
    (_, fullest, best), *rivals = sorted(ranked, key=lambda entry: entry[:2], reverse=True)
    for is_sure, length, rival in rivals:
        if length >= fullest and (is_sure or not all(map(best.has, rival.names))):
            best = best.or_else(rival)
    return best
