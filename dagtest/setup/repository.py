"""What `dagtest init` adds to a repository."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from dagtest import api
from dagtest.model.dags import DagFacts
from dagtest.model.errors import UsageError
from dagtest.model.settings import Settings
from dagtest.repo.detection import usual_dag_folders
from dagtest.repo.root import SettingsFile, find_root
from dagtest.repo.settings import settings_at
from dagtest.setup import saga
from dagtest.setup.hook import add_hook, commands_to_install_hook
from dagtest.setup.plan import SetupPlan
from dagtest.setup.schemas import setting_line, unused_schemas
from dagtest.setup.workflow import add_workflow

FIRST_TEST = "tests/test_first_dag.py"


def plan_setup(start: Path, for_saga: bool, dag_folder: str | None, progress: Callable[[str], None]) -> SetupPlan:
    plan = SetupPlan()
    root, file = find_root(start)
    wanted = {"preset": "saga" if for_saga else None, "dag-folders": [dag_folder] if dag_folder else None}
    table = {key: value for key, value in wanted.items() if value}
    settings = _settings(root, file or SettingsFile(root / "pyproject.toml", table, ""), for_saga)
    if not file and (schemas := unused_schemas(settings)):
        table["schemas"] = schemas
    elif not settings.schemas and (schemas := unused_schemas(settings)):
        plan.notes.append(
            f"To check SQL against the schemas that you have, add to the settings:\n  {setting_line(schemas)}"
        )
    lines = "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in table.items())
    if not file:
        plan.append(root / "pyproject.toml", f"[tool.dagtest]\n{lines}")
    elif dag_folder not in (None, *settings.dag_folders):
        plan.notes.append(f"{file.path.name} already has settings; add {dag_folder} to dag-folders there.")

    add_hook(plan, root)
    dag_folders = [settings.path(folder) for folder in settings.dag_folders]
    connection_types = {each.get("conn_type") for env in settings.environments for each in env.connections.values()}
    add_workflow(plan, root, [*dag_folders, *map(settings.path, settings.import_roots)], connection_types)
    if for_saga:
        saga.add_pipeline(plan, root, settings.path(settings.plugins_folder))
    if for_saga and not any(path for folder in dag_folders for path in folder.rglob("*.dag.py")):
        saga.add_example(plan, dag_folders[0])
        plan.create(root / FIRST_TEST, saga.EXAMPLE_TEST)
    elif not (root / FIRST_TEST).exists() and not _has_test(root):
        plan.create(root / FIRST_TEST, _first_test(settings, progress))
    if plan.edits:
        commands = [*commands_to_install_hook(root), "dagtest check", "pytest"]
        plan.notes.append("\n  ".join(["Next, run:", *commands]))
    return plan


def _settings(root: Path, file: SettingsFile, for_saga: bool) -> Settings:
    if "dag-folders" in file.table or usual_dag_folders(root):
        return settings_at(root, file)
    if for_saga:
        return Settings(root=str(root), preset="saga")
    raise UsageError(f"{root} has no dags/ folder; give --dag-folder, or --saga to start a Saga repository")


def _has_test(root: Path) -> bool:
    return any(re.search(rb"def test\w*\([^)]*\bdags\b", path.read_bytes()) for path in root.glob("test*/**/test_*.py"))


def _first_test(settings: Settings, progress: Callable[[str], None]) -> str:
    """A test of the smallest DAG, if possible one with a dependency. With none that loads, one that fails."""
    dags: list[DagFacts] = []
    with suppress(UsageError), api.Workspace(settings, cache=False, progress=progress) as workspace:
        dags = [dag for dag in workspace.check(envs=[settings.environment().name]).dags if dag.tasks]
    if not dags:
        return 'def test_there_is_a_dag(dags):\n    # Next, run one: dags["its_id"].run()\n    assert list(dags)\n'
    dag = min(dags, key=lambda dag: (not _edges(dag), len(dag.tasks), dag.dag_id))
    subject, task_ids = f"dags[{_literal(dag.dag_id)}]", [task.task_id for task in dag.tasks]
    if edges := _edges(dag):
        pairs = "".join(f"        ({_literal(parent)}, {_literal(child)}),\n" for parent, child in edges)
        test = f"def test_tasks_run_in_order(dags):\n    assert {subject}.edges == {{\n{pairs}    }}\n"
    else:
        expected = _literal(sorted(task_ids))
        test = f"def test_the_dag_has_its_tasks(dags):\n    assert sorted({subject}.tasks) == {expected}\n"
    return (
        f"{test}"
        "    # Next, run it on the fakes and look at what it did:\n"
        f"    #   run = {subject}.run()\n"
        f"    #   assert run[{_literal(task_ids[-1])}].return_value == ...\n"
    )


def _literal(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


def _edges(dag: DagFacts) -> list[tuple[str, str]]:
    return [(parent, task.task_id) for task in dag.tasks for parent in sorted(task.upstream)]
