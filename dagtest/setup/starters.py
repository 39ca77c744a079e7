"""Starter schemas for the tables that a dry run lacks."""

from collections.abc import Callable, Iterable
from pathlib import Path

from dagtest import api
from dagtest.model.report import Report
from dagtest.model.runs import RunRequest
from dagtest.model.settings import Settings
from dagtest.model.tables import Column
from dagtest.repo.fixtures.tables import DATABASES, GUESSED, SCHEMA_SUFFIX
from dagtest.repo.settings import load_settings
from dagtest.report.results import all_runs
from dagtest.report.words import count
from dagtest.setup.importing import fixture_path
from dagtest.setup.importing.writing import schema_json
from dagtest.setup.plan import SetupPlan
from dagtest.sql.guessing import columns_used


def plan_starters(start: Path, progress: Callable[[str], None]) -> SetupPlan:
    settings = load_settings(start)
    env = settings.environment().name
    with api.Workspace(settings, progress=progress) as workspace:
        ran, checked = workspace.run([], RunRequest(env=env)), workspace.check(envs=[env])
    plan = SetupPlan()
    for uri, texts in _missing(ran, checked).items():
        service = uri.partition("://")[0]
        path = schema_path(settings, uri)
        columns = _merged(columns_used(text, service, uri) for text in texts) if path else []
        if path and columns:
            plan.create(path, schema_json(columns, description=GUESSED))
        else:
            plan.notes.append(f"No SQL tells what {uri} holds; add it under {settings.fixtures}/ yourself.")
    if plan.edits:
        plan.notes.append(
            "The types are guesses, and a column that only SELECT * reaches is missing.\n"
            f'Correct each file and delete its "{GUESSED}" descriptions; until then it fails no task.\n'
            "Run this again for the tables that come next."
        )
    if ran.failed:
        plan.notes.append(
            f"`dagtest run` has {count(len(ran.findings), 'finding')}, which may hide what else is missing."
        )
    return plan


def _missing(ran: Report, checked: Report) -> dict[str, list[str]]:
    """Each table or object with the SQL that uses it, also in tasks that the run never reached."""
    texts: dict[str, list[str]] = {}
    for result in (result for run in all_runs(ran) for result in run.tasks if result.state == "not_run"):
        for uri in result.missing:
            texts.setdefault(uri, []).extend(result.sql)
    for task in (task for dag in checked.dags for task in dag.tasks):
        for uri in {access.uri for access in task.accesses} & texts.keys():
            texts[uri] += [sql.text for sql in task.sql]
    return {uri: list(dict.fromkeys(texts[uri])) for uri in sorted(texts)}


def schema_path(settings: Settings, uri: str) -> Path | None:
    """None for an object, and for a name that is no plain file name."""
    service, _, name = uri.partition("://")
    return fixture_path(settings, service, name.rsplit(".", 2), SCHEMA_SUFFIX) if service in DATABASES else None


def _merged(schemas: Iterable[list[Column]]) -> list[Column]:
    """STRING is the guess of last resort, so any other replaces it."""
    columns: dict[str, Column] = {}
    for column in (column for schema in schemas for column in schema):
        if columns.setdefault(column.name.casefold(), column).type == "STRING":
            columns[column.name.casefold()] = column
    return list(columns.values())
