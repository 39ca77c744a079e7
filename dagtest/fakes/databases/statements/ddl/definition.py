"""Column and constraint definitions, as CREATE TABLE and ALTER TABLE write them."""

import itertools
from collections.abc import Container
from dataclasses import replace

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, REDSHIFT
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.statements.ddl.objects import read_counter
from dagtest.fakes.databases.statements.ddl.table_options import with_table_collation
from dagtest.fakes.databases.storage.tables import Check, Counter, Field, ForeignKey, Key, Name, Table
from dagtest.fakes.databases.translate.casts import declared_type
from dagtest.fakes.databases.translate.terms import StatementContext
from dagtest.fakes.databases.values.collation import collated
from dagtest.fakes.databases.values.types import MAX_DIGITS, SMALLINT, SqlType

_TYPE_WORDS = ("PRECISION", "VARYING", "UNSIGNED", "WITH TIME ZONE", "WITHOUT TIME ZONE", "[ ]")
_CONSTRAINTS = ("CONSTRAINT", "PRIMARY KEY", "UNIQUE", "FOREIGN KEY", "CHECK")
_MYSQL_INDEXES = ("KEY", "INDEX", "FULLTEXT", "SPATIAL")
_KEPT_AS = {"set": "text", "tsvector": "text", "geometry": "longblob", "point": "longblob"}
_REDSHIFT_DEFAULT_LENGTH = 256
_REDSHIFT_LONGEST = {"character": 4096, "character varying": 65535}
_ACTIONS = ("CASCADE", "SET NULL", "SET DEFAULT", "RESTRICT", "NO ACTION")


class Definition:
    """Reads parts of a definition into `table`."""

    def __init__(self, table: Table, reader: Reader, context: StatementContext) -> None:
        self.table, self.reader, self.context, self.flavour = table, reader, context, context.flavour

    def sees_constraint(self) -> bool:
        return self.reader.sees(*_CONSTRAINTS, *(_MYSQL_INDEXES if self.flavour is MYSQL else ()))

    def type(self) -> SqlType:
        reader, start = self.reader, self.reader.position
        if self.flavour is MYSQL and reader.accept("ENUM"):
            return SqlType("text", "enum", labels=tuple(reader.enclosed(reader.string)))
        reader.take()
        if reader.accept("."):
            reader.take()
        while reader.accept(*_TYPE_WORDS) or reader.sees("("):
            if reader.sees("("):
                reader.skip()
        spelling, session = reader.since(start), self.context.session
        word = spelling.partition("(")[0].rpartition(".")[2].strip(' "').lower()
        if session.loading_fixtures and (plain := session.store.state.domains.get(word) or _KEPT_AS.get(word)):
            # The table can then be read. A write would need the real type's rules.
            self.table, spelling = replace(self.table, unwritable=f"writing to a column of the type {word}"), plain
        type_ = declared_type(spelling, self.context)
        if type_.kind == "decimal" and self.flavour is REDSHIFT and (type_.size or 0) > MAX_DIGITS:
            raise Fault.BAD_DEFINITION(f"the precision of a DECIMAL cannot exceed {MAX_DIGITS}")
        if type_.kind == "text" and self.flavour is REDSHIFT:
            return _redshift_text(type_, reader.since(start))
        return replace(type_, size=1) if type_.name == "char" and type_.size is None else type_

    def column(self) -> Field:
        """Read a column. Its keys and checks go into the table; the caller places the field."""
        reader = self.reader
        name, serial = reader.name(), "SERIAL" in reader.word()
        field = Field(name, self.type())
        if serial:
            field = replace(self.numbered(field, Counter()), serial=self.flavour is POSTGRES)
            if self.flavour is MYSQL:
                self.add_key(Key("", (name,), unique=True))
        while (changed := self._attribute(field)) is not None:
            field = changed
        return with_table_collation(field, self.table)

    def _attribute(self, field: Field) -> Field | None:
        reader = self.reader
        if nullability := reader.accept("NOT NULL", "NULL"):
            return replace(field, required=nullability == "NOT NULL" or bool(field.sequence))
        if reader.accept("DEFAULT"):
            return replace(field, default=reader.operand())
        if reader.sees(*_CONSTRAINTS, "REFERENCES"):
            self.constraint(field.name)
            return field
        if reader.accept("GENERATED ALWAYS AS (") or (self.flavour is MYSQL and reader.accept("AS (")):
            field = replace(field, computed=reader.expression())
            reader.expect(") STORED", ") VIRTUAL", ")")
            return field
        if reader.sees("GENERATED") or (self.flavour is REDSHIFT and reader.sees("IDENTITY")):
            return self.identity(field)
        if self.flavour is not MYSQL and reader.accept("COLLATE"):
            name = reader.dotted_name()[-1].lower()
            if name in ("case_insensitive", "ci"):
                raise UnsupportedError(f"the collation {name}")
            return replace(field, type=replace(field.type, binary=name in ("c", "posix")))
        return self._mysql_attribute(field) if self.flavour is MYSQL else self._redshift_attribute(field)

    def _mysql_attribute(self, field: Field) -> Field | None:
        reader = self.reader
        if reader.accept("AUTO_INCREMENT"):
            return self.numbered(field, Counter())
        if reader.accept("BINARY"):
            return replace(field, type=replace(field.type, binary=True))
        if reader.accept("ON UPDATE"):
            return replace(field, on_update=reader.operand())
        if reader.accept("COLLATE", "CHARACTER SET", "CHARSET"):
            return replace(field, type=collated(field.type, reader.take().text))
        if reader.accept("COMMENT"):
            reader.take()
            return field
        return None

    def _redshift_attribute(self, field: Field) -> Field | None:
        if self.flavour is not REDSHIFT or not (word := self.reader.accept("ENCODE", "DISTKEY", "SORTKEY")):
            return None
        if word == "ENCODE":
            self.reader.take()
        return field

    def identity(self, field: Field) -> Field:
        opening = self.reader.expect("GENERATED ALWAYS AS IDENTITY", "GENERATED BY DEFAULT AS IDENTITY", "IDENTITY")
        too_small = self.flavour is REDSHIFT and field.type == SMALLINT
        if field.type.kind != "int" or too_small or field.default or field.sequence:
            raise Fault.BAD_DEFINITION(f'the identity column "{field.name}" must be an integer with no default')
        return replace(self.numbered(field, self._counter()), always="BY DEFAULT" not in opening)

    def _counter(self) -> Counter:
        reader = self.reader
        if self.flavour is REDSHIFT and reader.sees("("):
            start, step = reader.enclosed(reader.integer)
            return Counter(start, step, start)
        if not reader.accept("("):
            return Counter()
        counter = read_counter(reader)
        reader.expect(")")
        return counter

    def numbered(self, field: Field, counter: Counter) -> Field:
        session = self.context.session
        others = (table for table in session.workspace.tables() if table.name != self.table.name)
        taken = {other.sequence for table in others for other in table.fields}
        name = _unused(f"{self.table.name.schema}.{self.table.name.table}_{field.name}_seq", taken)
        session.workspace.assign(session.store.state.counters, name, counter)
        return replace(field, sequence=name, required=True)

    def constraint(self, column: str | None = None) -> None:
        """Read a table's constraint, or that of one column."""
        reader, name = self.reader, ""
        if reader.accept("CONSTRAINT") and not reader.sees(*_CONSTRAINTS):
            name = reader.name()
        if reader.sees("CHECK"):
            self._check(name)
        elif reader.sees("FOREIGN KEY", "REFERENCES"):
            self._foreign_key(name, column)
        else:
            self._key(name, column)

    def _check(self, name: str) -> None:
        table = self.table
        self.reader.expect("CHECK (")
        condition = self.reader.expression()
        self.reader.expect(")")
        taken = {check.name for check in table.checks}
        if name in taken:
            raise Fault.INDEX_EXISTS(name)
        if self.flavour is MYSQL:
            default = f"{table.name.table}_chk_{len(table.checks) + 1}"
        else:
            used = {node.name for node in condition.find_all(exp.Column)}
            default = _unused("_".join([table.name.table, *(used if len(used) == 1 else ()), "check"]), taken)
        self.table = replace(table, checks=(*table.checks, Check(name or default, condition)))

    def _key(self, name: str, column: str | None) -> None:
        reader = self.reader
        kind = reader.expect("PRIMARY KEY", "UNIQUE", *_MYSQL_INDEXES)
        if self.flavour is MYSQL:
            reader.accept("KEY", "INDEX")
            if column is None and not reader.sees("("):
                name = reader.name()
        unique = kind in ("PRIMARY KEY", "UNIQUE")
        self.add_key(Key(name, (column,) if column else self.key_columns(unique), unique, kind == "PRIMARY KEY"))
        if self.flavour is MYSQL:
            reader.accept("USING BTREE", "USING HASH")
            if column is None and reader.accept("COMMENT"):
                reader.string()

    def key_columns(self, unique: bool) -> tuple[str, ...]:
        """An expression in an index that is not unique changes no answer, and is left out."""
        return tuple(filter(None, self.reader.enclosed(lambda: self._key_part(unique))))

    def _key_part(self, unique: bool) -> str:
        reader = self.reader
        name = "" if reader.sees("(") else reader.name()
        if reader.sees("("):
            if unique:
                raise UnsupportedError("a unique index on an expression or a prefix")
            reader.skip()
            # The parentheses hold the length of a prefix in MySQL, and elsewhere the arguments of a function.
            name = name if self.flavour is MYSQL else ""
        if reader.word().endswith("_OPS"):
            reader.take()
        reader.accept("ASC", "DESC")
        reader.accept("NULLS FIRST", "NULLS LAST")
        return name

    def add_key(self, key: Key) -> None:
        needed = (other for other in self.table.keys if not (other.implied and key.starts_with(other.columns)))
        self.table = replace(self.table, keys=tuple(needed))
        taken = {other.name for other in self.table.keys}
        if key.primary and self.table.primary_key:
            raise Fault.TWO_PRIMARY_KEYS()
        if key.name in taken:
            raise Fault.INDEX_EXISTS(key.name)
        name = self._mysql_key_name(key, taken) if self.flavour is MYSQL else self._postgres_key_name(key)
        self.table = replace(self.table, keys=(*self.table.keys, replace(key, name=name)))

    def _mysql_key_name(self, key: Key, taken: set[str]) -> str:
        if key.primary or key.name:
            return "PRIMARY" if key.primary else key.name
        first = key.columns[0] if key.columns else "functional_index"
        return first if first not in taken else f"{first}_2"

    def _postgres_key_name(self, key: Key) -> str:
        own = self.table.name
        others = self.context.session.workspace.tables(own.schema)
        tables = [self.table, *(table for table in others if table.name != own)]
        words = ["pkey"] if key.primary else [*key.columns, "idx" if key.index_only else "key"]
        return key.name or _unused("_".join([own.table, *words]), {key.name for table in tables for key in table.keys})

    def _foreign_key(self, name: str, column: str | None) -> None:
        reader, table = self.reader, self.table
        if reader.accept("FOREIGN KEY") and self.flavour is MYSQL and not reader.sees("("):
            reader.name()
        columns = (column,) if column else tuple(reader.enclosed(reader.name))
        reader.expect("REFERENCES")
        parts = reader.dotted_name()
        beside = len(parts) == 1 and (self.flavour is MYSQL or parts[0] == table.name.table)
        parent = Name(table.name.schema, parts[0]) if beside else self.context.session.resolve(parts)
        parent_columns = tuple(reader.enclosed(reader.name)) if reader.sees("(") else ()
        reader.accept("MATCH SIMPLE")
        actions = {}
        while event := reader.accept("ON DELETE", "ON UPDATE"):
            actions[event] = reader.expect(*_ACTIONS).replace("NO ACTION", "RESTRICT")
        # MySQL 8 parses a column's own REFERENCES, and ignores it.
        if column and self.flavour is MYSQL:
            return
        default = f"ibfk_{len(table.foreign_keys) + 1}" if self.flavour is MYSQL else f"{'_'.join(columns)}_fkey"
        on_delete, on_update = (actions.get(event, "RESTRICT") for event in ("ON DELETE", "ON UPDATE"))
        key = ForeignKey(name or f"{table.name.table}_{default}", columns, parent, parent_columns, on_delete, on_update)
        self.table = replace(table, foreign_keys=(*table.foreign_keys, key))
        if self.flavour is MYSQL and not any(own.starts_with(columns) for own in table.keys):
            self.add_key(Key(name, columns, implied=True))
        if reader.accept("DEFERRABLE INITIALLY DEFERRED"):
            raise UnsupportedError("deferred constraints")
        reader.accept("NOT DEFERRABLE", "DEFERRABLE INITIALLY IMMEDIATE", "DEFERRABLE")


def _redshift_text(type_: SqlType, spelling: str) -> SqlType:
    name = "character" if type_.padded else "character varying"
    size = _REDSHIFT_LONGEST[name] if "max" in spelling.lower() else type_.size or _REDSHIFT_DEFAULT_LENGTH
    if size > _REDSHIFT_LONGEST[name]:
        raise Fault.BAD_DEFINITION(f"length for type {name} cannot exceed {_REDSHIFT_LONGEST[name]}")
    return replace(type_, name=name, size=size)


def _unused(name: str, taken: Container[str | None]) -> str:
    """Postgres numbers a name that it made up, if that is taken."""
    candidates = (f"{name}{number or ''}" for number in itertools.count())
    return next(candidate for candidate in candidates if candidate not in taken)
