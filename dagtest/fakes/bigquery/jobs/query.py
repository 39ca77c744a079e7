"""Query jobs."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from dagtest.fakes.activity import Stage
from dagtest.fakes.bigquery.errors import BigQueryError, invalid_query
from dagtest.fakes.bigquery.fields import refuse_options
from dagtest.fakes.bigquery.files.external import external_table
from dagtest.fakes.bigquery.jobs.legacy import check_readable, from_legacy, job_is_legacy
from dagtest.fakes.bigquery.jobs.parameters import read_parameters
from dagtest.fakes.bigquery.queries.session import QueryOutcome, QuerySession, located
from dagtest.fakes.bigquery.statements.script import CONTROL_KINDS, run_script, statements_of
from dagtest.fakes.bigquery.storage import schemas
from dagtest.fakes.bigquery.storage.results import result_table
from dagtest.fakes.bigquery.storage.tables import WarehouseTable, table_name, table_reference
from dagtest.fakes.bigquery.storage.writes import write
from dagtest.fakes.bound_dates import note_bound_dates
from dagtest.fakes.google.conventions import Json
from dagtest.sql import googlesql
from dagtest.sql.googlesql import Refused, SyntaxNode, TableName, Unsupported
from dagtest.sql.googlesql.names import DML

_DDL = ("Create", "Alter", "Drop")
_ONLY_FOR_QUERIES = {
    "destinationTable": "destination table",
    "createDisposition": "create disposition",
    "writeDisposition": "write disposition",
}


class QueryResult(NamedTuple):
    statistics: Json
    table: WarehouseTable | None = None
    children: Sequence[tuple[SyntaxNode, QueryOutcome]] = ()
    """The statements of a script."""
    target: Json | None = None
    """The table that a DML statement changed."""


def run_query(session: QuerySession, config: Json, anonymous: TableName, dry_run: bool) -> QueryResult:
    # Clients read the query back from the job, and expect text.
    sql = config["query"] = _text(config.get("query"), session.warehouse.stage)
    if activity := session.warehouse.stage.activity:
        activity.sql.append(sql)
    _configure(session, config)
    if named := [one for one in config.get("queryParameters") or () if one.get("name")]:
        values = {one["name"]: (one.get("parameterValue") or {}).get("value") for one in named}
        note_bound_dates(session.warehouse.stage, sql, values)
    legacy = job_is_legacy(sql, config.get("useLegacySql"), session.warehouse.stage)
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


def _text(query: object, stage: Stage) -> str:
    if isinstance(query, list) and query:
        if len(query) > 1:
            stage.note(f"BigQuery runs only the first of the job's {len(query)} queries; join them with semicolons")
        query = query[0]
    if not query or not isinstance(query, str):
        raise BigQueryError("Required parameter is missing: query", "required")
    return query


def _configure(session: QuerySession, config: Json) -> None:
    refuse_options(config, "continuous", "userDefinedFunctionResources")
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


def _run(session: QuerySession, sql: str, config: Json, anonymous: TableName, dry_run: bool) -> QueryResult:
    statements = statements_of(sql)
    *preamble, last = statements
    is_script = last.kind in CONTROL_KINDS or not all(map(_is_temporary_function, preamble))
    _check_destination(config, last, is_script)
    is_temporary_table = last.kind == "CreateTableStatement" and last.scope == "TEMPORARY"
    if is_temporary_table and not preamble and "session_id" not in session.system:
        raise Refused("Use of CREATE TEMPORARY TABLE requires a script or session", last.start)

    if dry_run:
        steps, final = [], QueryOutcome("SCRIPT") if is_script else _plan(session, statements)
    else:
        steps = run_script(session, sql)
        final = _key_result([outcome for _, outcome in steps], config)
    destination = config.get("destinationTable")
    table = final.result and result_table(anonymous, final.result, anonymous=not destination)
    if table and destination and not dry_run:
        name = table_name(destination, session.project)
        write(session.warehouse, name, table, config, "query")
        # Such a job's result is all of its destination, earlier rows too.
        table = replace(session.warehouse.partition(name), name=anonymous)

    statistics = _statistics(session, QueryOutcome("SCRIPT") if is_script else final, table, dry_run)
    if is_script:
        return QueryResult(statistics, table, steps)
    return QueryResult(statistics, table, target=_dml_target(session, last))


def _is_temporary_function(statement: SyntaxNode) -> bool:
    return statement.kind == "CreateFunctionStatement" and statement.scope == "TEMPORARY"


def _check_destination(config: Json, last: SyntaxNode, is_script: bool) -> None:
    if last.kind == "QueryStatement" and not is_script:
        return
    for key, words in _ONLY_FOR_QUERIES.items():
        if not config.get(key):
            continue
        if is_script:
            raise BigQueryError(f"configuration.query.{key} cannot be set for scripts")
        if last.kind in DML or last.kind.startswith(_DDL) or key == "destinationTable":
            raise invalid_query(f"Cannot set {words} in jobs with {'DML' if last.kind in DML else 'DDL'} statements")


def _plan(session: QuerySession, statements: Sequence[SyntaxNode]) -> QueryOutcome:
    *functions, statement = statements
    session.temporary_routines |= {one.function_declaration.name.dotted.lower(): one for one in functions}
    columns = session.analyse(statement)
    for path, role in googlesql.references(statement):
        if (table := session.warehouse.find(session.name(path.dotted))) and role == "read":
            session.scanning(table, statement)
    if statement.kind == "QueryStatement":
        return QueryOutcome("SELECT", googlesql.CatalogTable(columns))
    return QueryOutcome("_".join(re.findall("[A-Z][a-z]*", statement.kind.removesuffix("Statement"))).upper())


def _key_result(outcomes: Sequence[QueryOutcome], config: Json) -> QueryOutcome:
    """The statement whose result is the job's."""
    selects = [outcome for outcome in outcomes if outcome.statement_type == "SELECT"]
    if selects and (config.get("scriptOptions") or {}).get("keyResultStatement") == "FIRST_SELECT":
        return selects[0]
    answers = [outcome for outcome in outcomes if not outcome.statement_type.endswith(("TRANSACTION", "ASSERT"))]
    return (answers or outcomes or [QueryOutcome("SCRIPT")])[-1]


def _statistics(session: QuerySession, outcome: QueryOutcome, table: WarehouseTable | None, dry_run: bool) -> Json:
    size = str(sum(one.size for one in session.referenced.values()))
    return {
        "statementType": outcome.statement_type,
        **outcome.statistics,
        **({"schema": table.resource["schema"]} if table else {}),
        "totalBytesProcessed": size,
        "estimatedBytesProcessed": size,
        "totalBytesBilled": "0" if dry_run else size,
        "referencedTables": [table_reference(name) for name in session.referenced],
    }


def _dml_target(session: QuerySession, statement: SyntaxNode) -> Json | None:
    return table_reference(session.name(statement.target_path.dotted)) if statement.kind in DML else None
