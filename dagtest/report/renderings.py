"""What `dagtest render` prints."""

import json
from collections.abc import Iterator
from contextlib import suppress
from inspect import cleandoc
from textwrap import indent
from typing import Any

from dagtest.model.dags import DagFacts, Task
from dagtest.model.report import Report
from dagtest.model.sql import MADE_UP
from dagtest.report.json import plain_data
from dagtest.report.results import tidy_sql
from dagtest.report.spans import Span, block, dag_heading, line
from dagtest.report.text import report_spans
from dagtest.report.words import moment, operator_name, place

UNKNOWN = "<known only in a run>"
FIELD_WIDTH = 90


def rendering_spans(report: Report) -> Iterator[Span]:
    for dag in report.dags:
        yield from _dag_spans(dag)
    if report.findings or report.not_checked:
        yield from report_spans(report)


def renderings_json(report: Report) -> str:
    tasks = [
        {"dag": dag.dag_id, "env": dag.env, "date": dag.date, "task": task.task_id, "fields": task.rendered}
        | {"sql": [sql.text for sql in task.sql]}
        for dag in report.dags
        for task in dag.tasks
    ]
    document = {"version": 1, "tasks": tasks, "findings": report.findings, "not_checked": report.not_checked}
    return f"{json.dumps(plain_data(document), indent=2)}\n"


def _dag_spans(dag: DagFacts) -> Iterator[Span]:
    yield from dag_heading(dag.dag_id, dag.env, moment(dag.date))
    for task in dag.tasks:
        yield from line()
        where = place(task.location.path, task.location.line)
        yield from line("  ", (task.task_id, "title"), (f"  {operator_name(task)}  {where}", "faint"))
        yield from _field_spans(task)
    yield from line()


def _field_spans(task: Task) -> Iterator[Span]:
    for name, value in _readable_fields(task).items():
        if "\n" in value:
            yield from line("    ", (f"{name}:", "name"))
            yield from block(value, "      ")
        else:
            yield from line("    ", (f"{name}:", "name"), f" {value}")
    for sql in task.sql:
        yield from line("    ", (f"SQL ({sql.dialect}):" if sql.dialect else "SQL:", "name"))
        yield from block(readable_sql(sql.text), "      ", "sql")
    if not (task.rendered or task.sql):
        yield from line("    ", ("no templated field has a value", "faint"))


def readable_sql(sql: str) -> str:
    return tidy_sql(sql).replace(MADE_UP, UNKNOWN)


def _readable_fields(task: Task) -> dict[str, str]:
    """The rendered fields, laid out compactly, less the SQL, which is shown apart."""
    statements = {sql.text.strip() for sql in task.sql}

    def without_sql(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(without_sql, value))
        if isinstance(value, dict):
            return {key: without_sql(item) for key, item in value.items()}
        return "<SQL>" if isinstance(value, str) and value.strip() in statements else value

    fields = {}
    for name, text in task.rendered.items():
        if text.strip() not in statements:
            fields[name] = cleandoc(text).rstrip()
            # Inspection indents the JSON of a list or a dict, which tells it from most text that holds JSON.
            if text.startswith(("[\n", "{\n")):
                with suppress(ValueError, RecursionError):
                    fields[name] = _compact(without_sql(json.loads(text)))
    return {name: text.replace(MADE_UP, UNKNOWN) for name, text in fields.items()}


def _compact(value: Any) -> str:
    """JSON that breaks only where a line would be too long."""
    flat = json.dumps(value, ensure_ascii=False)
    if len(flat) <= FIELD_WIDTH or not isinstance(value, list | dict):
        return flat
    if isinstance(value, list):
        items = [_compact(item) for item in value]
    else:
        items = [f"{_compact(key)}: {_compact(item)}" for key, item in value.items()]
    return "\n".join([flat[0], indent(",\n".join(items), "  "), flat[-1]])
