"""Analysing the SQL of a DAG."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

from dagtest.model.code import Gap
from dagtest.model.findings import Location
from dagtest.model.sql import SqlFacts, SqlStep, SqlText
from dagtest.sql import scripts
from dagtest.sql.bigquery.jobs import check_job
from dagtest.sql.checker import Checker, ConnectionState
from dagtest.sql.schemas.catalog import Catalog
from dagtest.sql.schemas.changes import apply_change
from dagtest.sql.schemas.flow import SchemaFlow
from dagtest.sql.schemas.shared import record_shapes
from dagtest.sql.text.foreign import ENGINES, WITH_TABLES, find_tight_comment
from dagtest.sql.text.placeholders import find_unbindable
from dagtest.sql.text.statements import split
from dagtest.sql.text.transactions import Transaction, find_shared_call
from dagtest.sql.text.typos import SERVERS

MAX_CHARACTERS = 2 * 2**20

_T = TypeVar("_T")


class Analyser:
    """Remembers the fixtures that it has read. `root` is what their paths are shown relative to."""

    def __init__(self, fixtures_dir: Path | None, root: Path | None = None, schemas: Sequence[str] = ()) -> None:
        self._catalog = Catalog(fixtures_dir, root, schemas)
        self._fixtures = self._catalog.relative(fixtures_dir) if fixtures_dir else "fixtures"

    def analyse(self, steps: Sequence[SqlStep]) -> dict[str, SqlFacts]:
        """Analyse one DAG in one environment."""
        if not any(step.texts or step.changes for step in steps):
            return {step.task_id: SqlFacts() for step in steps}
        self._catalog.shared = list(dict.fromkeys(shape for step in steps for shape in step.shared))
        flow = SchemaFlow(steps, self._catalog.get)
        facts = {step.task_id: self._step(step, flow) for step in flow}
        # Only now is it known which tables parallel tasks change, and that can only clear a statement of blame.
        if any(found.errors for found in facts.values()):
            facts = {step.task_id: self._step(step, flow) for step in flow}
        record_shapes(flow, facts)
        return facts

    def _step(self, step: SqlStep, flow: SchemaFlow) -> SqlFacts:
        facts, session, transaction = SqlFacts(), ConnectionState(), Transaction()
        catalog = self._catalog
        catalog.errors, catalog.looked_up = facts.errors, facts.looked_up
        for sql in step.texts:
            catalog.connection = sql.connection
            if reason := _obstacle(sql):
                facts.gaps.append(Gap(sql.lines[0] if sql.lines else Location(""), reason))
                flow.lose_track()
            else:
                # Each BigQuery job stands alone, while a task's other statements share a connection.
                own_session = ConnectionState() if sql.dialect == "bigquery" else session
                _check(Checker(sql, flow, facts, own_session, self._fixtures), transaction)
        for change in step.changes:
            facts.errors += filter(None, [apply_change(change, flow)])
        # Of the faults on one line the first is shown, so a sure one must not come after a doubtful one.
        facts.errors.sort(key=lambda error: not error.is_sure)
        found = _distinct(facts.errors), _distinct(facts.accesses), _distinct(facts.gaps)
        return SqlFacts(*found, looked_up=_distinct(facts.looked_up))


def _distinct(items: list[_T]) -> list[_T]:
    return list(dict.fromkeys(items))


def _obstacle(sql: SqlText) -> str | None:
    if sql.dialect is None:
        return "the SQL's dialect is unknown; give its connection a type in the fixtures' connections.json"
    if sql.dialect not in ENGINES and not _is_in_sqlglot(sql.dialect):
        return f"there is no parser for the dialect {sql.dialect}"
    if len(sql.text) > MAX_CHARACTERS:
        return f"the SQL is longer than the limit of {MAX_CHARACTERS:,} characters"
    return None


@cache
def _is_in_sqlglot(dialect: str) -> bool:
    from dagtest_sqlglot import Dialect

    return Dialect.get(dialect) is not None


def _check(checker: Checker, transaction: Transaction) -> None:
    try:
        if checker.dialect == "bigquery":
            check_job(checker)
        else:
            _check_call(checker, transaction)
    except RecursionError:
        checker.gap(0, "the SQL is nested too deeply to be checked")
        checker.lose_track()


def _check_call(checker: Checker, transaction: Transaction) -> None:
    sql = checker.sql
    statements = split(sql.text, checker.dialect)
    driver = sql.driver or checker.dialect
    if driver in SERVERS and checker.dialect in SERVERS:
        faults = find_unbindable(sql, statements, driver), find_shared_call(sql, statements, driver)
        for fault in filter(None, (*faults, *transaction.faults(sql, statements))):
            checker.fault(fault)
    elif checker.dialect not in WITH_TABLES and statements:
        checker.gap(statements[0].start, f"only the syntax is checked in the dialect {checker.dialect}")
    # Airflow strips the comments of SQL that it splits.
    if driver == "mysql" and not sql.split_statements and (comment := find_tight_comment(sql.text, statements)):
        checker.fault(comment)
    result = scripts.check_script(checker)
    if sql.exported_to:
        checker.export(sql.exported_to, result)
