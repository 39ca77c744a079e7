"""The tables that one DAG shapes and others read."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce

from msgspec.structs import replace

from dagtest.model.sql import SqlFacts, TableShape, table_key
from dagtest.sql.schemas.flow import SchemaFlow
from dagtest.sql.schemas.known import Known


def record_shapes(flow: SchemaFlow, facts: Mapping[str, SqlFacts]) -> None:
    """Give each task the tables whose columns it is the last in its DAG to set."""
    for name, step, known in flow.outcome():
        own = facts[step.task_id]
        accesses = [*own.accesses, *(change.access for change in step.changes)]
        writes = [access for access in accesses if access.uri == name.uri and access.mode != "read"]
        connections = (sql.connection for sql in step.texts if sql.dialect == name.service)
        key = table_key(name.uri, next(connections, None))
        if writes and writes[-1].mode != "drop" and writes[0].location:
            known = known or Known((), "")
            doubt = known.names_doubt or (f"{known.origin} may be out of date" if known.may_be_outdated else None)
            own.shapes.append(TableShape(key, writes[0].location, known.columns, doubt, known.types_doubt))


def merged(shapes: Sequence[TableShape]) -> Known | None:
    """What is sure of a table, whichever of these writers came last."""
    versions = list(_versions(shapes))
    if not versions:
        return None
    known = reduce(Known.or_else, versions)
    unknown = next((shape for shape in shapes if not shape.columns), None)
    return known.doubted(f"{unknown.origin} also changes the table") if unknown else known


def over_stated(written: Known | None, stated: Known | None) -> Known | None:
    """What a DAG surely writes is newer than a fixture or a schema file, which may still supply the types."""
    if written is None or stated is None:
        return written or stated
    if written.names_doubt:
        return stated if all(map(stated.has, written.names)) else stated.or_else(written)
    if written.names == stated.names and (not written.is_typed or written.types_doubt):
        return stated
    return replace(written, key=stated.key) if written.names == stated.names else written


def _versions(shapes: Sequence[TableShape]) -> Iterator[Known]:
    for shape in shapes:
        if shape.columns:
            yield Known(shape.columns, shape.origin, shape.names_doubt, shape.types_doubt, is_shared=True)
