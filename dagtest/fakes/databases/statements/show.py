"""SHOW and DESCRIBE."""

import re
from collections.abc import Iterable
from dataclasses import replace

from dagtest_sqlglot import exp

from dagtest.fakes.databases.catalog.information_schema import describe, mysql_type
from dagtest.fakes.databases.catalog.listing import visible_tables
from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES_FAMILY
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.statements.registry import Result, statement
from dagtest.fakes.databases.storage.tables import Field, ForeignKey, Row, Table
from dagtest.fakes.databases.translate.scope import QueryScope
from dagtest.fakes.databases.values.collation import DEFAULT_COLLATION
from dagtest.fakes.databases.values.types import BIGINT, TEXT
from dagtest.sql.text.lexer import quote

_SPELLINGS = {name.lower(): name for name in ("TimeZone", "DateStyle", "IntervalStyle")}


def _listing(names: list[str], rows: Iterable[Row], reader: Reader) -> Result:
    if reader.accept("LIKE"):
        pattern = re.sub(r"\\?.", _like_part, reader.string())
        rows = [row for row in rows if re.fullmatch(pattern, row[0], re.IGNORECASE)]
    reader.finish()
    return Result("SHOW", None, names, [TEXT] * len(names), list(rows))


def _like_part(part: re.Match[str]) -> str:
    return {"%": ".*", "_": "."}.get(part[0], re.escape(part[0][-1]))


@statement("SHOW", "session", POSTGRES_FAMILY)
def show_parameter(reader: Reader, scope: QueryScope) -> Result:
    session = scope.context.session
    phrases = {"TRANSACTION ISOLATION LEVEL": "transaction_isolation", "TIME ZONE": "timezone"}
    name = phrases.get(reader.accept(*phrases)) or ".".join(reader.dotted_name())
    value = ", ".join(session.search_path) if name == "search_path" else session.settings.get(name)
    if value is None:
        raise UnsupportedError(f"SHOW {name}")
    return _listing([_SPELLINGS.get(name, name)], [(value,)], reader)


@statement("DESCRIBE, DESC, SHOW COLUMNS FROM", "session", [MYSQL])
def describe_table(reader: Reader, scope: QueryScope) -> Result:
    session = scope.context.session
    # SQLAlchemy asks in this way whether a table exists, so an absent one is no gap.
    table = session.table(reader.dotted_name(), probing=True)
    rows = (describe(table, field, session) for field in table.fields)
    return _listing(["Field", "Type", "Null", "Key", "Default", "Extra"], rows, reader)


@statement("SHOW, SHOW SESSION, SHOW GLOBAL", "session", [MYSQL])
def show(reader: Reader, scope: QueryScope) -> Result:
    session = scope.context.session
    kinds = ("TABLES", "FULL TABLES", "DATABASES", "SCHEMAS", "CREATE TABLE", "VARIABLES", "WARNINGS")
    match reader.expect(*kinds, "INDEX FROM", "INDEXES FROM", "KEYS FROM"):
        case "INDEX FROM" | "INDEXES FROM" | "KEYS FROM":
            table = session.table(reader.dotted_name())
            keys = ((key, column) for key in table.keys for column in enumerate(key.columns, 1))
            rows = [(table.name.table, int(not key.unique), key.name, *column) for key, column in keys]
            names = ["Table", "Non_unique", "Key_name", "Seq_in_index", "Column_name"]
            return replace(_listing(names, rows, reader), types=[TEXT, BIGINT, TEXT, BIGINT, TEXT])
        case "TABLES" | "FULL TABLES" as kind:
            return _tables(reader, session, with_kinds=kind == "FULL TABLES")
        case "DATABASES" | "SCHEMAS":
            return _listing(["Database"], [(name,) for name in sorted(session.store.state.schemas)], reader)
        case "CREATE TABLE":
            table = session.table(reader.dotted_name())
            return _listing(["Table", "Create Table"], [(table.name.table, _create_table(table))], reader)
        case "VARIABLES":
            settings = [(name, str(value)) for name, value in sorted(session.settings.items())]
            return _listing(["Variable_name", "Value"], settings, reader)
    return _listing(["Level", "Code", "Message"], [], reader)


def _tables(reader: Reader, session: DatabaseSession, *, with_kinds: bool) -> Result:
    schema = reader.name() if reader.accept("FROM", "IN") else session.default_schema
    tables = [table for table in visible_tables(session) if table.name.schema == schema]
    heading = f"Tables_in_{schema}" + (f" ({reader.tokens[-1].text})" if reader.sees("LIKE") else "")
    if not with_kinds:
        return _listing([heading], [(table.name.table,) for table in tables], reader)
    rows = [(table.name.table, "VIEW" if table.is_view else "BASE TABLE") for table in tables]
    return _listing([heading, "Table_type"], rows, reader)


def _names(names: Iterable[str]) -> str:
    return ",".join(quote(name, "mysql") for name in names)


def _create_table(table: Table) -> str:
    """In the layout that SQLAlchemy's reflection parses."""
    lines = [_column(field) for field in table.fields]
    for key in table.keys:
        kind = "UNIQUE KEY" if key.unique else "KEY"
        kind = "PRIMARY KEY" if key.primary else f"{kind} {_names([key.name])}"
        lines.append(f"{kind} ({_names(key.columns)})")
    lines += map(_foreign_key, table.foreign_keys)
    lines += [f"CONSTRAINT {_names([check.name])} CHECK (({check.condition.sql('mysql')}))" for check in table.checks]
    body = ",\n".join(f"  {line}" for line in lines)
    return f"CREATE TABLE {_names([table.name.table])} (\n{body}\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4"


def _foreign_key(key: ForeignKey) -> str:
    text = f"CONSTRAINT {_names([key.name])} FOREIGN KEY ({_names(key.columns)})"
    text += f" REFERENCES {_names([key.parent.table])} ({_names(key.parent_columns)})"
    for event, action in (("DELETE", key.on_delete), ("UPDATE", key.on_update)):
        if action != "RESTRICT":
            text += f" ON {event} {action}"
    return text


def _column(field: Field) -> str:
    words = [_names([field.name]), mysql_type(field.type)]
    if field.type.collation not in ("", DEFAULT_COLLATION):
        words.append(f"COLLATE {field.type.collation}")
    if field.computed:
        words.append(f"GENERATED ALWAYS AS ({field.computed.sql('mysql')}) VIRTUAL")
    if field.required:
        words.append("NOT NULL")
    if field.default or not (field.required or field.computed):
        words.append(f"DEFAULT {_default(field.default or exp.Null())}")
    if field.on_update:
        words.append(f"ON UPDATE {_default(field.on_update)}")
    if field.sequence:
        words.append("AUTO_INCREMENT")
    return " ".join(words)


def _default(node: exp.Expr) -> str:
    if isinstance(node, exp.Boolean):
        return f"'{int(node.this)}'"
    text = node.sql("mysql").removesuffix("()")
    return f"'{text}'" if node.is_number else text
