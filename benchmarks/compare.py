"""Time dagtest beside its peers, and print the tables of docs/performance.md.

Run it with `benchmarks/run`, which installs the peers.
"""

import argparse
import os
import platform
import shutil
import tempfile
from collections.abc import Iterator
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from repositories import taskflow, write_repository, write_totals
from timing import Work, command, edit, medians, seconds_and_peak_mb, watching

PEERS = Path(__file__).with_name("peers").absolute()
EXAMPLES = Path(__file__).parents[1].absolute() / "fixtures"
NO_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
PYTEST = ("pytest", "-q", "-p", "no:cacheprovider")

Pair = tuple[str, Work, str, Work]


def pairs(scratch: Path) -> Iterator[Pair]:
    small, large = write_repository(scratch / "small", 12), write_repository(scratch / "large", 300)
    flows = write_repository(scratch / "flows", 12, [taskflow])
    edited = next(large.rglob("bigquery_0.py"))
    airflow = {
        "AIRFLOW_HOME": str(scratch / "home"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__CORE__DAGS_FOLDER": str(flows / "dags"),
    }
    # The peers' one-off set-up is not timed.
    command(flows, "airflow", "db", "migrate", environ=airflow)()
    command(flows, "airflow", "dags", "reserialize", environ=airflow)()

    def box(root: Path) -> Work:
        shutil.copy(PEERS / "box.py", root / "test_box.py")
        plugin = (
            "-p",
            "pytest_timeout",
            "-p",
            "pytest_airflow_in_a_box.plugin",
            "--dag-folder=dags",
            "--airflow-smoke",
        )
        return command(root, *PYTEST, *plugin, environ=NO_PLUGINS)

    def check_edited() -> None:
        edit(edited)
        command(large, "dagtest", "check")()

    shutil.copy(PEERS / "dagbag.py", scratch / "test_dagbag.py")
    dagbag = command(large, *PYTEST, scratch / "test_dagbag.py", environ=airflow | NO_PLUGINS)
    yield "check, 300 files, nothing changed", command(large, "dagtest", "check"), "DagBag test", dagbag
    if find_spec("pytest_airflow_in_a_box"):
        yield "check, 12 files, `--no-cache`", command(small, "dagtest", "check", "--no-cache"), "box", box(small)
        yield "check, 300 files, `--no-cache`", command(large, "dagtest", "check", "--no-cache"), "box", box(large)
        yield "check, 300 files, one edited", check_edited, "box", box(large)
        with watching(large, edited) as save:
            yield "the same under `--watch`", save, "box", box(large)
    one_task = command(flows, "dagtest", "run", "taskflow_0", "--task", "extract", "--no-cache")
    tasks_test = command(flows, "airflow", "tasks", "test", "taskflow_0", "extract", "2025-03-01", environ=airflow)
    yield "run one task", one_task, "`airflow tasks test`", tasks_test
    dag_test = command(flows, "python", PEERS / "dag_test.py", environ=airflow)
    yield "run 12 TaskFlow DAGs", command(flows, "dagtest", "run", "--no-cache"), "`dag.test()`", dag_test


def alone(scratch: Path, real: list[Path]) -> Iterator[tuple[str, Work]]:
    small, large = write_repository(scratch / "small", 12), write_repository(scratch / "large", 300)
    ours = ("-p", "dagtest.pytest_plugin")
    yield "run 12 DAGs on BigQuery, MySQL and S3", command(small, "dagtest", "run")
    yield "bare `pytest` on those 12 files", command(small, *PYTEST, *ours, "--ignore=test_box.py", environ=NO_PLUGINS)
    yield "render one DAG of 300", command(large, "dagtest", "render", "bigquery_0")
    for words in (("init", "-q"), ("add", "."), ("-c", "user.name=-", "-c", "user.email=-", "commit", "-m", "-")):
        command(large, "git", *words)()
    edit(next(large.rglob("taskflow_2.py")))
    command(large, "git", "add", ".")()
    yield "the hook, 300 files, after `--watch` has seen the edit", command(large, "dagtest", "check", "--staged")
    cases = sorted(map(str, (EXAMPLES / "saga").rglob("*.test.yml")))
    yield "the Saga example's YAML cases", command(EXAMPLES / "saga", *PYTEST, *ours, *cases, environ=NO_PLUGINS)
    yield "`--fuzz 20` on the Saga example", command(EXAMPLES / "saga", "dagtest", "run", "--fuzz", "20", codes=(0, 1))
    (plain := scratch / "plain").mkdir()
    (plain / "test_plain.py").write_text("def test_sum():\n    assert 1 + 1 == 2\n")
    yield "`pytest` in a project with no DAGs, without the plugin", command(plain, *PYTEST, environ=NO_PLUGINS)
    yield "the same with it", command(plain, *PYTEST, *ours, environ=NO_PLUGINS)
    for root in real:
        yield f"check {root.name}, `--no-cache`", command(root, "dagtest", "check", "--no-cache", codes=(0, 1))
        yield f"check {root.name}, nothing changed", command(root, "dagtest", "check", codes=(0, 1))


def warm_fakes(scratch: Path) -> list[str]:
    root = write_totals(scratch / "totals")
    shutil.copy(Path(__file__).with_name("fakes.py"), root / "test_fakes.py")
    output = command(root, *PYTEST, "-s", "test_fakes.py")()
    return [line for line in str(output).splitlines() if line.startswith("|")]


def scaling(scratch: Path) -> Iterator[tuple[str, float, float]]:
    for files in (300, 3000):
        root = write_repository(scratch / f"files_{files}", files)
        yield f"check, {files:,} files", *seconds_and_peak_mb(root, "check", "--no-cache")
    for tasks in (500, 5000):
        root = write_repository(scratch / f"tasks_{tasks}", 1, [taskflow], tasks)
        for action in ("check", "run"):
            yield f"{action}, one DAG of {tasks:,} tasks", *seconds_and_peak_mb(root, action, "--no-cache")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("real", nargs="*", type=Path, help="repositories of your own to time as well")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=["peers", "alone", "fakes", "scaling"])
    options = parser.parse_args()
    print(
        f"Airflow {version('apache-airflow')}, Python {platform.python_version()}, "
        f"{os.cpu_count()} {platform.machine()} cores"
    )
    with tempfile.TemporaryDirectory() as folder:
        if options.only in (None, "peers"):
            print("\n| Work | dagtest | Peer | Faster by |\n|---|---|---|---|")
            for name, ours, peer, theirs in pairs(Path(folder)):
                our_time, their_time = medians([ours, theirs], options.rounds)
                print(
                    f"| {name} | {our_time:.2f} s | {peer}, {their_time:.2f} s | {their_time / our_time:.1f}x |",
                    flush=True,
                )
        if options.only in (None, "alone"):
            print("\n| Work | Time |\n|---|---|")
            for name, work in alone(Path(folder), options.real):
                print(f"| {name} | {medians([work], options.rounds)[0]:.3f} s |", flush=True)
        if options.only in (None, "fakes"):
            print(*warm_fakes(Path(folder)), sep="\n")
        if options.only in (None, "scaling"):
            print("\n| Work | Time | Peak memory |\n|---|---|---|")
            for name, seconds, megabytes in scaling(Path(folder)):
                print(f"| {name} | {seconds:.1f} s | {megabytes:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
