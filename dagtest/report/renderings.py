"""What `dagtest render` prints."""

import json
from collections.abc import Iterator
from inspect import cleandoc

from dagtest.model.dags import Dag, Task
from dagtest.model.report import Report
from dagtest.report.json import plain_data
from dagtest.report.results import tidy_sql
from dagtest.report.spans import Span, block, line
from dagtest.report.text import report_spans
from dagtest.report.words import moment, operator_name, place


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


def _dag_spans(dag: Dag) -> Iterator[Span]:
    env = "" if dag.env == "default" else f"  {dag.env}"
    yield from line((dag.dag_id, "title"), (f"{env}  {moment(dag.date)}", "faint"))
    for task in dag.tasks:
        yield from line()
        where = place(task.location.path, task.location.line)
        yield from line("  ", (task.task_id, "title"), (f"  {operator_name(task)}  {where}", "faint"))
        yield from _field_spans(task)
    yield from line()


def _field_spans(task: Task) -> Iterator[Span]:
    statements = {sql.text.strip() for sql in task.sql}
    for name, value in task.rendered.items():
        if value.strip() in statements:
            continue
        if "\n" in value.strip():
            yield from line("    ", (f"{name}:", "name"))
            yield from block(cleandoc(value), "      ")
        else:
            yield from line("    ", (f"{name}:", "name"), f" {value.strip()}")
    for sql in task.sql:
        yield from line("    ", (f"SQL ({sql.dialect}):" if sql.dialect else "SQL:", "name"))
        yield from block(tidy_sql(sql.text), "      ", "sql")
    if not (task.rendered or task.sql):
        yield from line("    ", ("no templated field has a value", "faint"))
