"""SHOW and DESCRIBE."""

import re
from collections.abc import Iterable

from dagtest.fakes.databases.catalog.information_schema import describe, mysql_type
from dagtest.fakes.databases.catalog.listing import visible_tables
from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES_FAMILY
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.session import Session
from dagtest.fakes.databases.statements.registry import Result, statement
from dagtest.fakes.databases.storage.tables import Field, Row, Table
from dagtest.fakes.databases.translate.scope import Scope
from dagtest.fakes.databases.values.types import TEXT


def _listing(names: list[str], rows: Iterable[Row], reader: Reader) -> Result:
    if reader.accept("LIKE"):
        pattern = re.sub(
            r"\\?.", lambda part: {"%": ".*", "_": "."}.get(part[0], re.escape(part[0][-1])), reader.string()
        )
        rows = [row for row in rows if re.fullmatch(pattern, row[0], re.IGNORECASE)]
    reader.finish()
    listed = list(rows)
    return Result("SHOW", None, names, [TEXT] * len(names), listed)


@statement("SHOW", "session", POSTGRES_FAMILY)
def show_parameter(reader: Reader, scope: Scope) -> Result:
    session = scope.context.session
    reader.expect("SHOW")
    phrases = {"TRANSACTION ISOLATION LEVEL": "transaction_isolation", "TIME ZONE": "timezone"}
    name = phrases.get(reader.accept(*phrases)) or ".".join(reader.dotted_name())
    value = ", ".join(session.search_path) if name == "search_path" else session.settings.get(name)
    if value is None:
        raise UnsupportedError(f"SHOW {name}")
    return _listing([name], [(value,)], reader)


@statement("DESCRIBE, DESC", "session", [MYSQL])
def describe_table(reader: Reader, scope: Scope) -> Result:
    reader.take()
    return _columns(reader, scope.context.session)


def _columns(reader: Reader, session: Session) -> Result:
    # SQLAlchemy asks in this way whether a table exists, so an absent one is no gap.
    table = session.table(reader.dotted_name(), probing=True)
    rows = (describe(table, field, session) for field in table.fields)
    return _listing(["Field", "Type", "Null", "Key", "Default", "Extra"], rows, reader)


@statement("SHOW", "session", [MYSQL])
def show(reader: Reader, scope: Scope) -> Result:
    session = scope.context.session
    reader.expect("SHOW SESSION", "SHOW GLOBAL", "SHOW")
    kinds = ("TABLES", "FULL TABLES", "DATABASES", "SCHEMAS", "COLUMNS FROM", "CREATE TABLE", "VARIABLES", "WARNINGS")
    match reader.expect(*kinds):
        case "TABLES" | "FULL TABLES" as kind:
            schema = reader.name() if reader.accept("FROM", "IN") else session.default_schema
            width, tables = (
                len(kind.split()),
                [table for table in visible_tables(session) if table.name.schema == schema],
            )
            rows = [(table.name.table, "VIEW" if table.is_view else "BASE TABLE")[:width] for table in tables]
            pattern = f" ({reader.tokens[-1].text})" if reader.sees("LIKE") else ""
            return _listing([f"Tables_in_{schema}{pattern}", "Table_type"][:width], rows, reader)
        case "DATABASES" | "SCHEMAS":
            return _listing(["Database"], [(name,) for name in sorted(session.store.state.schemas)], reader)
        case "COLUMNS FROM":
            return _columns(reader, session)
        case "CREATE TABLE":
            table = session.table(reader.dotted_name())
            return _listing(["Table", "Create Table"], [(table.name.table, _create_table(table))], reader)
        case "VARIABLES":
            return _listing(
                ["Variable_name", "Value"],
                [(name, str(value)) for name, value in sorted(session.settings.items())],
                reader,
            )
    return _listing(["Level", "Code", "Message"], [], reader)


def _names(names: Iterable[str]) -> str:
    return ",".join("`{}`".format(name.replace("`", "``")) for name in names)


def _create_table(table: Table) -> str:
    """In the layout that SQLAlchemy's reflection parses."""
    lines = [_column(field) for field in table.fields]
    for key in table.keys:
        kind = "PRIMARY KEY" if key.primary else f"{'UNIQUE ' * key.unique}KEY {_names([key.name])}"
        lines.append(f"{kind} ({_names(key.columns)})")
    for link in table.foreign_keys:
        actions = (
            f" ON {event} {action}"
            for event, action in (("DELETE", link.on_delete), ("UPDATE", link.on_update))
            if action != "RESTRICT"
        )
        target = f"{_names([link.parent.table])} ({_names(link.parent_columns)}){''.join(actions)}"
        lines.append(f"CONSTRAINT {_names([link.name])} FOREIGN KEY ({_names(link.columns)}) REFERENCES {target}")
    lines += [f"CONSTRAINT {_names([check.name])} CHECK (({check.condition.sql('mysql')}))" for check in table.checks]
    body = ",\n".join(f"  {line}" for line in lines)
    return f"CREATE TABLE {_names([table.name.table])} (\n{body}\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4"


def _column(field: Field) -> str:
    text = f"{_names([field.name])} {mysql_type(field.type)}{' NOT NULL' * field.required}"
    if field.default:
        default = field.default.sql("mysql").removesuffix("()")
        text += f" DEFAULT '{default}'" if field.default.is_number else f" DEFAULT {default}"
    elif not field.required:
        text += " DEFAULT NULL"
    return text + " AUTO_INCREMENT" * bool(field.sequence)
