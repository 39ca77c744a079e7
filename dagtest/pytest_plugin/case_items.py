"""Each case of a *.test.yml file as a pytest item."""

import json
import os
import posixpath
from collections.abc import Iterator
from datetime import time
from pathlib import Path
from typing import Any

import pytest

from dagtest.cases.casefile import Case, data, read_cases
from dagtest.cases.expectations import foreseen, mismatches, unused_tables
from dagtest.cases.filling import observe, steady
from dagtest.cases.given import request_of, supply
from dagtest.cases.naming import dag_file_beside
from dagtest.cases.refreshing import refreshed
from dagtest.cases.results import Results, every_run
from dagtest.cases.updating import FileUpdate
from dagtest.model.errors import InputError, UsageError
from dagtest.pytest_plugin.bench import Bench
from dagtest.pytest_plugin.errors import plainly
from dagtest.pytest_plugin.summary import TALLY, Tally
from dagtest.repo.config import read_config
from dagtest.report.masking import MASKER
from dagtest.report.spans import plain
from dagtest.report.text_runs import run_spans
from dagtest.report.words import listing, printable
from dagtest.testing.dags import Dag, Dags
from dagtest.testing.errors import UnknownName
from dagtest.testing.runs import describe_failures, describe_gaps


class CaseFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        source = os.path.relpath(self.path, self.config.invocation_params.dir)
        self._update = FileUpdate(self.path, source, MASKER.mask)
        try:
            cases = read_cases(self.path, source)
        except InputError as error:
            yield Unreadable.from_parent(self, name="file", error=error)
        else:
            for case in cases:
                yield CaseItem.from_parent(self, name=printable(case.name), case=case, update=self._update)

    def teardown(self) -> None:
        with plainly():
            self._update.save()


class Unreadable(pytest.Item):
    """A failing item, since an error in collection would stop every other test."""

    def __init__(self, *, error: InputError, **options: Any) -> None:
        super().__init__(**options)
        self._error = error
        self.add_marker("dag_case")

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, (self._error.line or 1) - 1, self.path.name

    def runtest(self) -> None:
        with plainly():
            raise self._error


class CaseItem(pytest.Function):
    """A function, so that a conftest's autouse fixtures apply to it."""

    def __init__(self, *, case: Case, update: FileUpdate, **options: Any) -> None:
        def test(_dagtest_bench: Bench) -> None:
            with plainly():
                self._test(_dagtest_bench)

        super().__init__(callobj=test, **options)
        self._case, self._file_update = case, update
        self.add_marker("dag_case")

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._case.node.line - 1, self.name

    def _test(self, bench: Bench) -> None:
        case, is_updating = self._case, self.config.getoption("dagtest_update")
        if fault := case.fault or (None if is_updating else case.blank):
            raise fault
        dag = _find_dag(case, bench)
        results = self._run(case, dag, bench)
        if is_updating:
            case, results = self._update(case, dag, bench, results)
        if case.blank:
            raise InputError(case.source, case.blank.line, "the run left nothing to fill in here")
        if faults := list(mismatches(case, results)):
            faults += unused_tables(case, results)
            raise UsageError("\n\n".join(faults))

    def _run(self, case: Case, dag: Dag, bench: Bench) -> Results:
        project = _own_project(dag, bench)
        supply(case, bench.fakes, project)
        request = request_of(case, dag.env.name)
        with case.at(case.node.line):
            outcome = dag.execute(request).outcome
        given = {
            key: value if isinstance(value, str) else json.dumps(value) for key, value in request.variables.items()
        }
        results = Results(outcome, bench.fakes, project, dag.env.variables | given | bench.variables)
        shown = "".join(plain(run_spans(run)) for run in every_run(outcome))
        self._report_sections[:] = [("call", "dry run", shown)]
        expected = foreseen(case, results)
        if surprises := describe_failures(results.run, expected) or describe_gaps(results.run, expected):
            raise InputError(case.source, case.node.line, "\n".join([*surprises, *unused_tables(case, results)]))
        return results

    def _update(self, case: Case, dag: Dag, bench: Bench, results: Results) -> tuple[Case, Results]:
        proposal, pinned = {}, None
        if case.blank:
            first = observe(results, MASKER.mask)
            bench.reset()
            results = self._run(case, dag, bench)
            proposal = steady(first, observe(results, MASKER.mask))
            # Otherwise tomorrow's run would be of another day.
            if "date" not in case.given and not case.expect and (moment := results.run.date):
                pinned = moment.date() if moment.time() == time() else moment
        changes = {"given": case.given | {"date": pinned}} if pinned else {}
        case, has_changed = self._file_update.change(case, changes | {"expect": refreshed(case, results, proposal)})
        self.stash[TALLY] = Tally(counts={"cases updated": int(has_changed)}, warnings=[], gaps=[])
        return case, results


def _find_dag(case: Case, bench: Bench) -> Dag:
    env = case.given.get("env")
    with case.at(env.line if env else case.node.line):
        dags = Dags(bench, data(env))
    if case.dag:
        try:
            return dags[str(case.dag.value)]
        except UnknownName as error:
            raise InputError(case.source, case.dag.line, str(error)) from None
    with case.at(case.node.line):
        beside = dag_file_beside(case.path)
        if beside is None:
            raise UsageError("no DAG file of the same name lies beside this file; name the DAG with `dag: ID`")
        found = dags.in_file(os.path.relpath(beside.parent.resolve() / beside.name, bench.settings.root))
        if len(found) != 1:
            defined = listing([dag.dag_id for dag in found]) or "no DAG"
            raise UsageError(f"{beside.name} defines {defined}; name the DAG with `dag: ID`")
    return found[0]


def _own_project(dag: Dag, bench: Bench) -> str | None:
    projects = read_config(bench.settings, posixpath.dirname(dag.path)).projects
    configured = (project.id for project in projects if project.env == dag.env.name)
    return next(configured, dag.env.environ.get("GOOGLE_CLOUD_PROJECT"))
