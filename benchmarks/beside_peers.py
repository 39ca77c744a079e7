"""dagtest and the tools that people use today, on generated repositories."""

import shutil
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from repositories import taskflow, write_repository
from timing import NO_PLUGINS, PYTEST, Work, command, daemon, edit, medians, watching

PEERS = Path(__file__).with_name("peers").absolute()


def migrated_airflow(scratch: Path) -> dict[str, str]:
    """The variables of an Airflow that has its database. That one-off set-up is not timed."""
    environ = {"AIRFLOW_HOME": str(scratch / "home"), "AIRFLOW__CORE__LOAD_EXAMPLES": "false"}
    if not (scratch / "home").exists():
        command(scratch, "airflow", "db", "migrate", environ=environ)()
    return environ


def table(scratch: Path, rounds: int) -> Iterator[str]:
    def rows(peer: str, theirs: Work, ours: dict[str, Work]) -> Iterator[str]:
        their_time, *our_times = medians([theirs, *ours.values()], rounds)
        for name, seconds in zip(ours, our_times, strict=True):
            yield f"| {name} | {seconds:.2f} s | {peer}, {their_time:.2f} s | {their_time / seconds:.1f}x |"

    def repository(name: str, files: int) -> Path:
        return write_repository(scratch / name, files)

    yield "| Work | dagtest | Peer | Faster by |\n|---|---|---|---|"
    small, large = repository("small", 12), repository("large", 300)
    flows, served_flows = (write_repository(scratch / name, 12, [taskflow]) for name in ("flows", "served_flows"))
    airflow = migrated_airflow(scratch) | {"AIRFLOW__CORE__DAGS_FOLDER": str(flows / "dags")}
    command(flows, "airflow", "dags", "reserialize", environ=airflow)()

    shutil.copy(PEERS / "dagbag.py", scratch / "test_dagbag.py")
    dagbag = command(large, *PYTEST, scratch / "test_dagbag.py", environ=airflow | NO_PLUGINS)
    yield from rows("DagBag test", dagbag, {"check, 300 files, nothing changed": command(large, "dagtest", "check")})

    if find_spec("pytest_airflow_in_a_box"):
        yield from rows("box", _box(small), {"check, 12 files, `--no-cache`": _cold_check(small)})
        # A daemon serves one folder, so each way of working gets a copy.
        served, watched = repository("served", 300), repository("watched", 300)
        with daemon(served), watching(watched, _edited_file(watched)) as save:
            ours = {
                "check, 300 files, `--no-cache`": _cold_check(large),
                "check, 300 files, one edited": _check_an_edit(large),
                "the same with the daemon": _check_an_edit(served),
                "the same under `--watch`": save,
            }
            yield from rows("box", _box(large), ours)

    one_task = ("dagtest", "run", "taskflow_0", "--task", "extract")
    tasks_test = command(flows, "airflow", "tasks", "test", "taskflow_0", "extract", "2025-03-01", environ=airflow)
    with daemon(served_flows):
        ours = {"run one task": command(flows, *one_task), "the same with the daemon": command(served_flows, *one_task)}
        yield from rows("`airflow tasks test`", tasks_test, ours)
        ours = {
            "run 12 TaskFlow DAGs": command(flows, "dagtest", "run"),
            "the same with the daemon": command(served_flows, "dagtest", "run"),
        }
        yield from rows("`dag.test()`", command(flows, "python", PEERS / "dag_test.py", environ=airflow), ours)


def _box(root: Path) -> Work:
    shutil.copy(PEERS / "box.py", root / "test_box.py")
    plugins = ("-p", "pytest_timeout", "-p", "pytest_airflow_in_a_box.plugin")
    return command(root, *PYTEST, *plugins, "--dag-folder=dags", "--airflow-smoke", environ=NO_PLUGINS)


def _cold_check(root: Path) -> Work:
    return command(root, "dagtest", "check", "--no-cache")


def _edited_file(root: Path) -> Path:
    return next(root.rglob("bigquery_0.py"))


def _check_an_edit(root: Path) -> Work:
    file, check = _edited_file(root), command(root, "dagtest", "check")

    def work() -> None:
        edit(file)
        check()

    return work
