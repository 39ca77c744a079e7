"""pg_catalog. An object's oid is a hash of its name, so nothing has to remember it."""

import zlib
from collections.abc import Iterator
from functools import partial

from dagtest.fakes.databases.catalog.information_schema import constraints_of, default_text
from dagtest.fakes.databases.catalog.listing import USER, lists, visible_tables
from dagtest.fakes.databases.flavour import POSTGRES
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.storage.tables import TEMPORARY, Check, Field, ForeignKey, Key, Row, Table
from dagtest.fakes.databases.values.oids import ARRAY_OIDS, TYPE_OIDS, type_modifier, type_oid

_BTREE = 403
_RELATION_KINDS = {"TABLE": "r", "VIEW": "v", "MATERIALIZED VIEW": "m"}
_ALWAYS_EMPTY = {
    "pg_description": "objoid:int classoid:int objsubid:int description",
    "pg_sequence": "seqrelid:int seqstart:int seqincrement:int seqmin:int seqmax:int seqcache:int seqcycle:bool",
    "pg_collation": "oid:int collname collnamespace:int",
    "pg_opclass": "oid:int opcname opcdefault:bool",
    "pg_inherits": "inhrelid:int inhparent:int inhseqno:int",
    "pg_tablespace": "oid:int spcname",
}
for _name, _columns in _ALWAYS_EMPTY.items():
    lists(f"pg_catalog.{_name}", _columns)(lambda session: ())
lists("pg_catalog.pg_am", "oid:int amname")(lambda session: [(_BTREE, "btree")])


def oid_of(*name: str) -> int:
    return zlib.crc32(repr(name).encode()) >> 1


def _numbers(table: Table, columns: tuple[str, ...]) -> list[int]:
    return [at + 1 for at in table.positions(columns)]


def _fields(session: DatabaseSession) -> Iterator[tuple[int, int, Field]]:
    for table in session.workspace.tables():
        yield from ((oid_of(*table.name), number, field) for number, field in enumerate(table.fields, 1))


def _of_kind(kind: str, session: DatabaseSession) -> Iterator[Row]:
    return ((*table.name, USER) for table in visible_tables(session) if table.kind == kind)


lists("pg_catalog.pg_tables", "schemaname tablename tableowner")(partial(_of_kind, "TABLE"))
lists("pg_catalog.pg_views", "schemaname viewname viewowner")(partial(_of_kind, "VIEW"))
_matviews = partial(_of_kind, "MATERIALIZED VIEW")
lists("pg_catalog.pg_matviews", "schemaname matviewname matviewowner", [POSTGRES])(_matviews)


@lists("pg_catalog.pg_indexes", "schemaname tablename indexname", [POSTGRES])
def _index_names(session: DatabaseSession) -> Iterator[Row]:
    return ((*table.name, key.name) for table in visible_tables(session) for key in table.keys)


@lists("pg_catalog.pg_namespace", "oid:int nspname")
def _namespaces(session: DatabaseSession) -> Iterator[Row]:
    used = {*session.store.state.schemas, *(table.name.schema for table in session.workspace.tables())}
    return ((oid_of(name), name) for name in ("pg_catalog", *sorted(used)))


@lists(
    "pg_catalog.pg_class",
    "oid:int relname relnamespace:int relkind relpersistence relam:int reloptions:texts reltablespace:int",
)
def _classes(session: DatabaseSession) -> Iterator[Row]:
    for table in session.workspace.tables():
        kind = _RELATION_KINDS[table.kind]
        namespace, persistence = oid_of(table.name.schema), "t" if table.name.schema == TEMPORARY else "p"
        yield oid_of(*table.name), table.name.table, namespace, kind, persistence, 0, None, 0
        yield from (
            (oid_of(*table.name, key.name), key.name, namespace, "i", persistence, _BTREE, None, 0)
            for key in table.keys
        )


@lists(
    "pg_catalog.pg_type",
    "oid:int typname typnamespace:int typarray:int typtype typdelim typcollation:int typbasetype:int typtypmod:int"
    " typnotnull:bool typdefault",
)
def _types(session: DatabaseSession) -> Iterator[Row]:
    for name, oid in TYPE_OIDS.items():
        yield oid, name, oid_of("pg_catalog"), ARRAY_OIDS.get(oid, 0), "b", ",", 0, 0, -1, False, None
    for name in session.store.state.enums:
        yield oid_of("type", name), name, oid_of("public"), 0, "e", ",", 0, 0, -1, False, None


@lists("pg_catalog.pg_enum", "oid:int enumtypid:int enumsortorder:int enumlabel")
def _labels(session: DatabaseSession) -> Iterator[Row]:
    for name, labels in session.store.state.enums.items():
        yield from ((number, oid_of("type", name), number, label) for number, label in enumerate(labels, 1))


def field_type(field: Field) -> tuple[int, int]:
    return oid_of("type", field.type.name) if field.type.labels else type_oid(field.type), type_modifier(field.type)


@lists(
    "pg_catalog.pg_attribute",
    "attrelid:int attnum:int attname atttypid:int atttypmod:int attnotnull:bool atthasdef:bool attgenerated attidentity"
    " attcollation:int attisdropped:bool",
)
def _attributes(session: DatabaseSession) -> Iterator[Row]:
    for table, number, field in _fields(session):
        has_default = default_text(field, session) is not None
        yield table, number, field.name, *field_type(field), field.required, has_default, "", _identity(field), 0, False


def _identity(field: Field) -> str:
    if field.always:
        return "a"
    return "d" if field.sequence and not field.serial else ""


@lists("pg_catalog.pg_attrdef", "adrelid:int adnum:int adbin")
def _defaults(session: DatabaseSession) -> Iterator[Row]:
    return (
        (table, number, text) for table, number, field in _fields(session) if (text := default_text(field, session))
    )


@lists(
    "pg_catalog.pg_index",
    "indexrelid:int indrelid:int indisunique:bool indisprimary:bool indkey:vector indoption:vector indclass:vector"
    " indcollation:vector indnkeyatts:int indisvalid:bool indnullsnotdistinct:bool indpred indexprs",
)
def _indexes(session: DatabaseSession) -> Iterator[Row]:
    for table in session.workspace.tables():
        for key in table.keys:
            oids, zeros = (oid_of(*table.name, key.name), oid_of(*table.name)), [0] * len(key.columns)
            columns = _numbers(table, key.columns), zeros, zeros, zeros, len(zeros)
            yield *oids, key.unique, key.primary, *columns, True, False, None, None


@lists(
    "pg_catalog.pg_constraint",
    "oid:int conname conrelid:int contype conindid:int confrelid:int conkey:ints contypid:int definition",
)
def constraints(session: DatabaseSession) -> Iterator[Row]:
    """The last column is what pg_get_constraintdef gives."""
    for table, name, kind, columns, own in constraints_of(session.workspace.tables()):
        oid, parent = oid_of(*table.name, name), oid_of(*own.parent) if isinstance(own, ForeignKey) else 0
        index, text = oid if isinstance(own, Key) else 0, f"{kind} {_definition(own, session)}"
        yield oid, name, oid_of(*table.name), kind[0].lower(), index, parent, _numbers(table, columns), 0, text


def _definition(own: Key | ForeignKey | Check, session: DatabaseSession) -> str:
    text = f"({own.condition.sql('postgres') if isinstance(own, Check) else ', '.join(own.columns)})"
    if not isinstance(own, ForeignKey):
        return text
    columns = own.parent_columns or (session.workspace.find(own.parent) or Table(own.parent)).primary_key
    text += f" REFERENCES {str(own.parent).removeprefix('public.')}({', '.join(columns)})"
    actions = {"UPDATE": own.on_update, "DELETE": own.on_delete}
    return text + "".join(f" ON {event} {action}" for event, action in actions.items() if action != "RESTRICT")
