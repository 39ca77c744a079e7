"""ALTER TABLE."""

from dataclasses import replace

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, REDSHIFT
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.statements.ddl.columns import ColumnChanges
from dagtest.fakes.databases.statements.ddl.drop import unknown_object
from dagtest.fakes.databases.statements.ddl.partitions import change_partitions
from dagtest.fakes.databases.statements.ddl.rename import read_new_name, rename
from dagtest.fakes.databases.statements.ddl.validation import validated
from dagtest.fakes.databases.statements.redshift.append import append
from dagtest.fakes.databases.statements.registry import Result, statement
from dagtest.fakes.databases.storage.tables import Counter, Table
from dagtest.fakes.databases.translate.scope import QueryScope
from dagtest.fakes.databases.translate.terms import StatementContext

_WITHOUT_EFFECT = {
    MYSQL: ("DISABLE KEYS", "ENABLE KEYS", "ENGINE", "COMMENT", "ALGORITHM", "LOCK"),
    POSTGRES: ("OWNER TO", "SET LOGGED", "SET UNLOGGED", "SET TABLESPACE", "REPLICA IDENTITY", "CLUSTER ON"),
    REDSHIFT: ("OWNER TO", "ALTER DISTKEY", "ALTER DISTSTYLE", "ALTER SORTKEY", "ALTER COMPOUND", "ALTER ENCODE"),
}


@statement("ALTER TABLE", "definition")
@statement("ALTER VIEW, ALTER MATERIALIZED VIEW", "definition", [POSTGRES])
def alter(reader: Reader, scope: QueryScope) -> Result:
    context, session = scope.context, scope.context.session
    result = Result(reader.opening)
    lenient = reader.flavour is POSTGRES and reader.accept("IF EXISTS")
    reader.accept("ONLY")
    parts = reader.dotted_name()
    name = session.resolve(parts)
    # Older versions of pg_dump call a sequence a table here.
    is_sequence = reader.sees("OWNER TO") and str(name) in session.store.state.counters
    if is_sequence or (lenient and not session.workspace.find(name)):
        return result
    table = context.table(parts)
    if new_name := read_new_name(table, reader, session):
        rename(table, new_name, session)
    elif reader.flavour is MYSQL and reader.word(1) == "PARTITION":
        change_partitions(table, reader, context)
    elif reader.flavour is REDSHIFT and reader.accept("APPEND FROM"):
        append(table, reader, context)
    else:
        _alter(table, reader, context)
    reader.finish()
    return result


def _alter(table: Table, reader: Reader, context: StatementContext) -> None:
    alteration = _Alteration(table, reader, context)
    reader.several(alteration.apply_next)
    reader.finish()
    if alteration.table is table:
        return
    if table.query is not None:
        raise UnsupportedError("this change to a view")
    context.session.write(validated(alteration.table, alteration.rows, context), "modify")


class _Alteration(ColumnChanges):
    def apply_next(self) -> None:
        reader = self.reader
        if self._skip_change_without_effect():
            return
        mysql_actions = ("MODIFY", "CHANGE", "AUTO_INCREMENT") if self.flavour is MYSQL else ()
        match reader.expect("ADD", "DROP", "RENAME CONSTRAINT", "RENAME", "ALTER", *mysql_actions):
            case "ADD" if self.sees_constraint():
                self._add_constraint()
            case "ADD":
                self.add_column()
            case "DROP" if reader.sees("PRIMARY KEY", "FOREIGN KEY", "CONSTRAINT", "CHECK") or self.sees_constraint():
                self._drop_constraint()
            case "DROP":
                self.drop_column()
            case "RENAME" if not (self.flavour is MYSQL and reader.sees("INDEX", "KEY")):
                self.rename_column()
            case "ALTER" if not reader.sees("CONSTRAINT"):
                self.alter_column()
            case "MODIFY" | "CHANGE" as action:
                self.redefine_column(renames=action == "CHANGE")
            case "AUTO_INCREMENT":
                self._restart_numbering()
            case _:
                raise UnsupportedError("renaming or altering a constraint")

    def _skip_change_without_effect(self) -> bool:
        reader = self.reader
        storage_options = self.flavour is POSTGRES and reader.sees("SET (", "RESET (")
        dumped = self.context.session.loading_fixtures and reader.sees("DISABLE TRIGGER", "ENABLE TRIGGER")
        if not (storage_options or dumped or reader.sees(*_WITHOUT_EFFECT[self.flavour])):
            return False
        reader.skip_to(",")
        return True

    def _add_constraint(self) -> None:
        before = self.table
        self.constraint()
        if self.flavour is REDSHIFT and not (before.primary_key or before.undeclared):
            for at in before.positions(self.table.primary_key):
                if not before.fields[at].required:
                    raise Fault.BAD_DEFINITION(
                        f'cannot make the nullable column "{before.fields[at].name}" a primary key'
                    )

    def _drop_constraint(self) -> None:
        reader, table = self.reader, self.table
        kind = reader.expect("PRIMARY KEY", "FOREIGN KEY", "CONSTRAINT", "INDEX", "KEY", "CHECK")
        lenient = self.flavour is POSTGRES and reader.accept("IF EXISTS")
        name = "PRIMARY" if kind == "PRIMARY KEY" else reader.name()
        reader.accept("CASCADE", "RESTRICT")
        keys = tuple(key for key in table.keys if key.name != name or key.index_only)
        checks = tuple(check for check in table.checks if check.name != name)
        links = tuple(key for key in table.foreign_keys if key.name != name)
        # In MySQL a foreign key and its index share a name.
        if kind == "FOREIGN KEY":
            keys = table.keys
        elif kind in ("INDEX", "KEY"):
            links = table.foreign_keys
        if not lenient and (keys, checks, links) == (table.keys, table.checks, table.foreign_keys):
            raise unknown_object(name, self.context.session) if table.undeclared else Fault.NO_OBJECT(name)
        self.table = replace(table, keys=keys, checks=checks, foreign_keys=links)

    def _restart_numbering(self) -> None:
        self.reader.accept("=")
        wanted = self.reader.integer()
        for at, field in enumerate(self.table.fields):
            if field.sequence:
                following = max([wanted, *(row[at] + 1 for row in self.rows)])
                self.context.session.store.state.counters[field.sequence] = Counter(following)
