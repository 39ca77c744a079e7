"""The columns that a series of DDL statements leaves behind."""

from collections.abc import Iterable

from dagtest.model.sql import SqlFacts, SqlStep, SqlText
from dagtest.sql import scripts
from dagtest.sql.bigquery.jobs import check_job
from dagtest.sql.checker import Checker, ConnectionState
from dagtest.sql.schemas.ddl import DdlDefinition
from dagtest.sql.schemas.flow import Lookup, SchemaFlow
from dagtest.sql.schemas.known import Known, SchemaName

ANYWHERE = "dagtest_anywhere"
"""The schema or dataset of a table whose DDL names none."""


def replay(
    definitions: Iterable[tuple[DdlDefinition, str]], service: str, others: Lookup
) -> dict[SchemaName, Known | None]:
    """Each statement comes with the schema or `project.dataset` of its bare names. `others` serves views and LIKE."""
    flow, connections = SchemaFlow([SqlStep("")], others), dict[str, ConnectionState]()
    for definition, namespace in definitions:
        statement, flow.origin = definition.statement, definition.file.shown
        connection = connections.setdefault(flow.origin, ConnectionState(namespace or None))
        connection.doubt = None
        sql = SqlText(text=statement.text if service == "bigquery" else "", dialect=service)
        checker = Checker(sql, flow, SqlFacts(), connection, "")
        earlier = None
        if statement.verb == "CREATE" and definition.table:
            name = checker.name(definition.table)
            earlier = flow.own(name)
            flow.put(name, None)
        if service == "bigquery":
            check_job(checker)
        else:
            scripts.check(statement, checker)
        if earlier:
            later = flow.own(name)
            replaces = (
                later and statement.outline.startswith(" CREATE OR REPLACE ") and all(map(later.has, earlier.names))
            )
            flow.put(name, later if replaces else earlier.or_else(later or earlier))
    return flow.changed()
