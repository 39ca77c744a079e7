"""Query jobs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from dagtest.fakes.bigquery.errors import BigQueryError
from dagtest.fakes.bigquery.files.external import external_table
from dagtest.fakes.bigquery.jobs.legacy import check_readable, from_legacy, is_legacy
from dagtest.fakes.bigquery.jobs.parameters import read_parameters
from dagtest.fakes.bigquery.queries.session import Outcome, Session, located
from dagtest.fakes.bigquery.statements.script import CONTROL_KINDS, run_script, statements_of
from dagtest.fakes.bigquery.storage import schemas
from dagtest.fakes.bigquery.storage.results import result_table
from dagtest.fakes.bigquery.storage.schemas import Json
from dagtest.fakes.bigquery.storage.tables import Table, table_name, table_reference
from dagtest.fakes.bigquery.storage.writes import write
from dagtest.sql import googlesql
from dagtest.sql.googlesql import Node, Refused, TableName, Unsupported

_DML = ("InsertStatement", "UpdateStatement", "DeleteStatement", "MergeStatement", "TruncateStatement")


class QueryResult(NamedTuple):
    statistics: Json
    table: Table | None = None
    children: Sequence[tuple[Node, Outcome]] = ()
    """The statements of a script."""


def run_query(session: Session, config: Json, anonymous: TableName, dry_run: bool) -> QueryResult:
    sql = config.get("query")
    if isinstance(sql, list):
        raise Unsupported("a job whose query is a list")
    if not sql or not isinstance(sql, str):
        raise BigQueryError("Required parameter is missing: query", "required")
    if activity := session.warehouse.stage.activity:
        activity.sql.append(sql)
    _configure(session, config)
    legacy = is_legacy(sql, config.get("useLegacySql"))
    sql = from_legacy(sql) if legacy else sql
    try:
        result = _run(session, sql, config, anonymous, dry_run)
    except Refused as refusal:
        raise located(refusal, sql) from None
    except BigQueryError as error:
        if legacy and error.reason == "invalidQuery":
            raise Unsupported("it is sent as legacy SQL, whose rules for names and types differ") from None
        raise
    if legacy:
        check_readable(session.referenced.values())
    return result


def _run(session: Session, sql: str, config: Json, anonymous: TableName, dry_run: bool) -> QueryResult:
    statements = statements_of(sql)
    *preamble, last = statements
    is_script = last.kind in CONTROL_KINDS or not all(map(_is_temporary_function, preamble))
    destination = config.get("destinationTable")
    if destination and (is_script or last.kind != "QueryStatement"):
        kind = "scripts" if is_script else f"jobs with {'DML' if last.kind in _DML else 'DDL'} statements"
        raise BigQueryError(f"configuration.query.destinationTable cannot be set for {kind}")
    is_temporary_table = last.kind == "CreateTableStatement" and last.scope == "TEMPORARY"
    if is_temporary_table and not preamble and "session_id" not in session.system:
        raise Refused("Use of CREATE TEMPORARY TABLE requires a script or session", last.start)
    if dry_run:
        outcomes = [(last, Outcome("SCRIPT") if is_script else _plan(session, statements))]
    else:
        outcomes = run_script(session, sql)
    answers = [outcome for _, outcome in outcomes if not outcome.statement_type.endswith(("TRANSACTION", "ASSERT"))]
    final = answers[-1] if answers else Outcome(outcomes[-1][1].statement_type if outcomes else "SCRIPT")
    table = final.result and result_table(anonymous, final.result, anonymous=not destination)
    if table and destination and not dry_run:
        name = table_name(destination, session.project)
        write(session.warehouse, name, table, config, "query")
        # Such a job's result is all of its destination, earlier rows too.
        table = replace(session.warehouse.partition(name), name=anonymous)
    size = str(sum(one.size for one in session.referenced.values()))
    statistics = {
        **({"statementType": "SCRIPT"} if is_script else {"statementType": final.statement_type, **final.statistics}),
        "totalBytesProcessed": size,
        "totalBytesBilled": "0" if dry_run else size,
        "cacheHit": False,
        "referencedTables": [table_reference(name) for name in session.referenced],
    }
    if table:
        statistics["schema"] = table.resource["schema"]
    return QueryResult(statistics, table, outcomes if is_script and not dry_run else ())


def _is_temporary_function(statement: Node) -> bool:
    return statement.kind == "CreateFunctionStatement" and statement.scope == "TEMPORARY"


def _plan(session: Session, statements: Sequence[Node]) -> Outcome:
    *functions, statement = statements
    session.temporary_routines |= {one.function_declaration.name.dotted.lower(): one for one in functions}
    columns = session.analyse(statement)
    for path, role in googlesql.references(statement):
        if (table := session.warehouse.find(session.name(path.dotted))) and role == "read":
            session.scanning(table, statement)
    if statement.kind == "QueryStatement":
        return Outcome("SELECT", googlesql.Table(columns))
    words = "".join(f"_{letter}" if letter.isupper() else letter for letter in statement.kind.removesuffix("Statement"))
    return Outcome(words[1:].upper())


def _configure(session: Session, config: Json) -> None:
    if default := config.get("defaultDataset"):
        session.use_dataset(f"{default.get('projectId') or session.project}.{default.get('datasetId')}")
    for setting in config.get("connectionProperties") or ():
        if setting.get("key") in ("time_zone", "dataset_project_id"):
            session.system[setting["key"]] = setting.get("value")
    session.parameters = read_parameters(config.get("queryParameters") or ())
    for name, definition in (config.get("tableDefinitions") or {}).items():
        fields = schemas.accept_fields(definition.get("schema"))
        table = external_table(session.warehouse, session.name(name, temporary=True), definition, fields)
        session.warehouse.store(table, "create")
