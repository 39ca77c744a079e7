"""Finds the items of a repository. Nothing is loaded here, since every xdist worker collects."""

from collections.abc import Generator
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

import pytest

from dagtest.cases.naming import is_case_file
from dagtest.model.errors import UsageError
from dagtest.pytest_plugin.items import DagFileCollector, RemainderCheck
from dagtest.pytest_plugin.repository import Repository

_MARKERS = {
    "dag_check": "dagtest's check of a DAG file",
    "dag_run": "dagtest's dry run of a DAG file",
    "dag_case": "a case of a *.test.yml file",
}


class Collection:
    def __init__(self, repository: Repository) -> None:
        self._repository, settings = repository, repository.settings
        self._folders = settings.dag_folders
        self._wanted = repository.candidates
        self._has_remainder = True

    def pytest_configure(self, config: pytest.Config) -> None:
        for name, meaning in _MARKERS.items():
            config.addinivalue_line("markers", f"{name}: {meaning}")
        if part := config.getoption("dagtest_shard"):
            self._keep_shard(part)
        if config.args_source is pytest.Config.ArgsSource.TESTPATHS:
            listed = [(config.rootpath / path).resolve() for path in config.args]
            for folder in map(self._repository.settings.path, self._folders):
                if not any(map(folder.is_relative_to, listed)):
                    config.args.append(str(folder))

    def _keep_shard(self, part: str) -> None:
        from dagtest.api import shard

        try:
            self._wanted = set(shard(list(self._wanted), part))
        except UsageError as error:
            raise pytest.UsageError(f"dagtest: {error}") from None
        self._has_remainder = int(part.partition("/")[0]) == 1

    @cached_property
    def _holders(self) -> set[str]:
        return {str(folder) for path in self._wanted for folder in PurePosixPath(path).parents}

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path, config: pytest.Config) -> bool | None:
        """Airflow parses a folder named `build` or `dist`, which pytest would pass over."""
        is_passed_over = any(fnmatch(collection_path.name, glob) for glob in config.getini("norecursedirs"))
        return False if is_passed_over and self._repository.relative(collection_path) in self._holders else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collect_directory(self, path: Path, parent: pytest.Collector) -> pytest.Dir | None:
        """As a package, a DAG folder would have its `__init__.py` imported here, outside the sandbox."""
        is_ours = self._repository.relative(path) in self._holders
        return pytest.Dir.from_parent(parent, path=path) if is_ours else None

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> Generator[None, Any, list[Any]]:
        """pytest takes any Python file on its command line for a test module, and cannot import `x.dag.py`."""
        collectors, repository = (yield), self._repository
        path, is_named = repository.relative(file_path), parent.session.isinitpath(file_path)
        if is_case_file(file_path, is_named) and not path.startswith("../"):
            from dagtest.pytest_plugin.case_items import CaseFile

            return [*collectors, CaseFile.from_parent(parent, path=file_path)]
        globs = parent.config.getini("python_files")
        is_test = file_path.name == "conftest.py" or any(file_path.match(glob) for glob in globs)
        is_in_dag_folder = any(map(PurePosixPath(path).is_relative_to, self._folders))
        is_helper = is_in_dag_folder and path not in repository.candidates and not is_test
        if path in self._wanted or (is_named and is_helper):
            kept = [each for each in collectors if is_test or not isinstance(each, pytest.Module)]
            return [*kept, DagFileCollector.from_parent(parent, path=file_path, repository=repository)]
        return collectors

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, pytest.CollectReport]:
        report, repository = (yield), self._repository
        is_folder = isinstance(collector, pytest.Directory) and report.passed and self._has_remainder
        if is_folder and repository.relative(collector.path) == self._folders[0]:
            report.result.append(RemainderCheck.from_parent(collector, name="check-rest", repository=repository))
        return report
