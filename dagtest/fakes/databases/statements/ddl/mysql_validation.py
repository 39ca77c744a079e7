"""The definitions that MySQL refuses."""

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, SqlError, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.storage.tables import Field, ForeignKey, Key, Table
from dagtest.fakes.databases.translate.scope import QueryScope, translate
from dagtest.fakes.databases.translate.terms import StatementContext
from dagtest.fakes.databases.values.collation import charset_of
from dagtest.fakes.databases.values.convert import store
from dagtest.fakes.databases.values.types import SqlType

_LONGEST_CHAR = 255
_ROW_BYTES = 65535
_KEY_BYTES = 3072


def check_mysql_columns(table: Table, context: StatementContext) -> None:
    for field in table.fields:
        if field.sequence and not any(key.columns[:1] == (field.name,) for key in table.keys):
            raise Fault.BAD_DEFINITION("there can be only one auto column and it must be defined as a key")
        is_long = field.type.name.endswith(("text", "blob"))
        if is_long and any(key.unique and field.name in key.columns for key in table.keys):
            raise Fault.TEXT_KEY(field.name)
        if field.default and field.default.is_string and (is_long or field.type.kind == "json"):
            raise Fault.TEXT_DEFAULT(field.name)
        # A dump may come from a server with a looser sql_mode, or another default character set.
        if not context.session.loading_fixtures:
            _check_length(field.type)
            _check_default(field, table.primary_key, context)
    # Only a key that is not unique can be on a prefix here.
    for key in (key for key in table.keys if key.unique):
        _check_key_length(table, key)


def _letter_bytes(type_: SqlType) -> int:
    """Without a named character set, the server's own might take just one."""
    return {"utf8mb4": 4, "utf8mb3": 3, "utf8": 3}.get(charset_of(type_), 1) if type_.collation else 1


def _check_key_length(table: Table, key: Key) -> None:
    types = [table.fields[at].type for at in table.positions(key.columns)]
    if sum((type_.size or 0) * _letter_bytes(type_) for type_ in types if type_.name == "varchar") > _KEY_BYTES:
        raise Fault.KEY_TOO_LONG(_KEY_BYTES)


def _check_length(type_: SqlType) -> None:
    longest = {"char": _LONGEST_CHAR, "varchar": _ROW_BYTES // _letter_bytes(type_)}.get(type_.name)
    if longest and (type_.size or 0) > longest:
        raise Fault.TOO_WIDE(longest)


def _check_default(field: Field, primary_key: tuple[str, ...], context: StatementContext) -> None:
    """Only literals are checked: MySQL computes any other default when a row needs it."""
    if isinstance(field.default, exp.Null) and field.required and not field.sequence and field.name not in primary_key:
        raise Fault.BAD_DEFAULT(field.name)
    if field.default is None or not (field.default.is_string or field.default.is_number):
        return
    try:
        term = translate(field.default, QueryScope(context))
        store(MYSQL, term.type, field.type, term.value)
    except UnsupportedError:
        return
    except SqlError:
        if not context.session.is_strict:
            raise UnsupportedError(f"the default of {field.name} without strict mode") from None
        raise Fault.BAD_DEFAULT(field.name) from None


def check_mysql_reference(table: Table, key: ForeignKey, parent: Table) -> None:
    for own, other in zip(table.positions(key.columns), parent.positions(key.parent_columns), strict=False):
        child, referenced = table.fields[own], parent.fields[other]
        if _storage(child.type) != _storage(referenced.type) and "int" in (child.type.kind, referenced.type.kind):
            raise Fault.INCOMPATIBLE_KEY(child.name, referenced.name)


def _storage(type_: SqlType) -> tuple[str, int | None, bool]:
    return type_.kind, type_.size, type_.unsigned
