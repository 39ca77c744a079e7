"""The pytest plugin. It loads in every pytest run, so until it is needed it imports nothing but pytest."""

import os
from pathlib import Path
from typing import Any

import pytest

from dagtest.pytest_plugin.fixtures import _dagtest_bench, dags, service_fixtures
from dagtest.pytest_plugin.shell import SHELL, WORKER_KEY, shell_environ
from dagtest.services import BUILT_IN

__all__ = ["_dagtest_bench", "dags"]

# Those of other packages wait for a DAG repository, as it takes a search to find them.
globals().update(service_fixtures(BUILT_IN))


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    group = parser.getgroup("dagtest", "Airflow DAG tests")
    group.addoption("--dagtest", action="store_true", help="check and dry-run the DAGs, even with no [tool.dagtest]")
    group.addoption("--dagtest-update", action="store_true", help="fill in or refresh `expect` in *.test.yml")
    group.addoption(
        "--dagtest-shard", metavar="I/N", help="check and dry-run only the I-th of N parts of the DAG files"
    )
    group.addoption("--dagtest-fail-on", choices=["not-checked"], help="also fail on what was not checked or not run")
    # No later hook is sure to come before the plugins and conftest files that set variables.
    config: Any = pluginmanager.get_plugin("pytestconfig")
    config.stash[SHELL] = dict(os.environ)


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    # pytest would rewrite the asserts of our whole package, which costs half a second where it cannot keep bytecode.
    getattr(early_config.pluginmanager.rewrite_hook, "_must_rewrite", set()).discard("dagtest")
    options = early_config.known_args_namespace
    folder = early_config.invocation_params.dir
    paths = (folder / argument.partition("::")[0] for argument in options.file_or_dir)
    starts = [Path(os.path.abspath(path)) for path in paths if os.path.exists(path)] or [folder]  # noqa: PTH100, PTH110
    asked = options.dagtest or options.dagtest_update
    if asked or any(map(_may_have_settings, starts)):
        from dagtest.pytest_plugin.activation import activate

        activate(early_config, starts, asked)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput[WORKER_KEY] = shell_environ(node.config)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    if call.excinfo is None or item.config.option.fulltrace:
        return
    if call.excinfo.type.__module__.partition(".")[0] == "dagtest":
        from dagtest.pytest_plugin.errors import drop_our_frames

        drop_our_frames(call.excinfo.tb, item.path)


def _may_have_settings(start: Path) -> bool:
    for folder in (start, *start.parents):
        project = folder / "pyproject.toml"
        if (folder / "dagtest.toml").is_file() or (project.is_file() and b"tool.dagtest" in project.read_bytes()):
            return True
    return False
