"""The checks and dry runs of one pytest process, each made once and shared by the items."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pytest
from msgspec.structs import replace

from dagtest.model.errors import UsageError
from dagtest.model.report import Report
from dagtest.model.runs import RunRequest
from dagtest.model.settings import Settings
from dagtest.pytest_plugin.shell import replaced_environ, shell_environ
from dagtest.repo.discovery import discover
from dagtest.repo.installation import airflow_version
from dagtest.report.summary import FileOutcome, file_outcomes

if TYPE_CHECKING:
    from dagtest.api import Workspace


class Repository:
    def __init__(self, config: pytest.Config, settings: Settings) -> None:
        self._config, self.settings = config, settings
        self.root = Path(settings.root)
        self.candidates = set(discover(settings, airflow_version()[0]).candidates)
        self._runs: dict[str, Report] = {}
        self._may_batch = True

    def relative(self, path: Path) -> str:
        """The root has its symbolic links resolved, which pytest's paths may not; a link inside it keeps its name."""
        top = self.root if path.is_relative_to(self.root) else self._spelling_of_root(path)
        return Path(os.path.relpath(path, top)).as_posix()

    def _spelling_of_root(self, path: Path) -> Path:
        return next((folder for folder in (path, *path.parents) if folder.resolve() == self.root), self.root)

    @cached_property
    def checked(self) -> Report:
        return self._ask(lambda workspace: workspace.check())

    @cached_property
    def outcomes(self) -> dict[str, FileOutcome]:
        return file_outcomes(self.checked)

    @cached_property
    def unloaded(self) -> set[str]:
        """The DAG files that gave no DAG."""
        return self.candidates - {dag.path for dag in self.checked.dags}

    def outcome(self, path: str) -> FileOutcome:
        """A helper, SQL or config file shares the outcome of the DAG files that use it."""
        if path in self.candidates:
            return self.outcomes.get(path, FileOutcome())
        report = self._ask(lambda workspace: workspace.check([path]))
        return FileOutcome(report.findings, report.not_checked, report.failed)

    def dry_run(self, path: str, batch: Callable[[], Sequence[str]]) -> Report:
        """Report on one file's dry run. The files of `batch` run with it, which uses every core."""
        if path not in self._runs:
            try:
                self._run(batch() if self._may_batch else [path])
            except UsageError:
                if not self._may_batch:
                    raise
                # The error does not say which of the files it concerns.
                self._may_batch = False
                self._run([path])
        return self._runs.pop(path)

    def _run(self, paths: Sequence[str]) -> None:
        request = RunRequest(env=self.settings.environment().name, assume=True, probe=self.settings.probe)
        report = self._ask(lambda workspace: workspace.run(paths, request))
        outcomes = file_outcomes(report)
        for path in paths:
            outcome = outcomes.get(path, FileOutcome())
            self._runs[path] = replace(report, findings=outcome.findings, not_checked=outcome.gaps, runs=[])
        for run in report.runs:
            self._runs[run.path].runs.append(run)

    @cached_property
    def _workspace(self) -> Workspace:
        from dagtest.api import Workspace

        workspace = Workspace(self.settings)
        self._config.add_cleanup(workspace.close)
        return workspace

    def _ask(self, question: Callable[[Workspace], Report]) -> Report:
        """Workers learn from the shell's variables where the credentials lie."""
        with replaced_environ(shell_environ(self._config)):
            try:
                return question(self._workspace)
            except BaseException:
                # Its workers may still be busy with the rest of the question.
                self._workspace.close()
                del self._workspace
                raise
