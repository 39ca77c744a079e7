"""Time dagtest beside its peers, and print the tables of docs/performance.md.

Run it with `benchmarks/run`, which installs the peers.
"""

import argparse
import os
import platform
import shutil
import tempfile
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path

import beside_peers
import features
import real
from repositories import taskflow, write_repository, write_totals
from timing import (
    NO_PLUGINS,
    PYTEST,
    PYTEST_WITH_DAGTEST,
    Work,
    command,
    commit_all,
    daemon,
    edit,
    medians,
    seconds_and_peak_mb,
)

EXAMPLES = Path(__file__).parents[1].absolute() / "fixtures"


def other_work(scratch: Path, rounds: int) -> Iterator[str]:
    yield "| Work | Time |\n|---|---|"
    for name, work in _works(scratch):
        yield f"| {name} | {medians([work], rounds)[0]:.3f} s |"
    root = write_totals(scratch / "totals")
    shutil.copy(Path(__file__).with_name("fakes.py"), root / "test_fakes.py")
    output = command(root, *PYTEST, "-s", "test_fakes.py")()
    yield from (line for line in str(output).splitlines() if line.startswith("|"))


def _works(scratch: Path) -> Iterator[tuple[str, Work]]:
    small, large = write_repository(scratch / "other_small", 12), write_repository(scratch / "other_large", 300)
    run, pytest = command(small, "dagtest", "run"), command(small, *PYTEST_WITH_DAGTEST, environ=NO_PLUGINS)
    yield "run 12 DAGs on BigQuery, MySQL and S3", run
    yield "bare `pytest` on those 12 files", pytest
    with daemon(small):
        yield "the same with the daemon", pytest
    yield "render one DAG of 300", command(large, "dagtest", "render", "bigquery_0")
    commit_all(large)

    def hook() -> None:
        edit(next(large.rglob("taskflow_2.py")))
        command(large, "git", "add", ".")()
        command(large, "dagtest", "check", "--staged")()

    with daemon(large):
        yield "the hook, one edit in 300 files, with the daemon", hook
    saga = EXAMPLES / "saga"
    cases = sorted(map(str, saga.rglob("*.test.yml")))
    yield "the Saga example's YAML cases", command(saga, *PYTEST_WITH_DAGTEST, *cases, environ=NO_PLUGINS)
    yield "`--fuzz 20` on the Saga example", command(saga, "dagtest", "run", "--fuzz", "20", codes=(0, 1))
    (plain := scratch / "plain").mkdir()
    (plain / "test_plain.py").write_text("def test_sum():\n    assert 1 + 1 == 2\n")
    yield "`pytest` in a project with no DAGs, without the plugin", command(plain, *PYTEST, environ=NO_PLUGINS)
    yield "the same with it", command(plain, *PYTEST_WITH_DAGTEST, environ=NO_PLUGINS)


def scaling(scratch: Path) -> Iterator[str]:
    def row(name: str, root: Path, action: str) -> str:
        seconds, megabytes = seconds_and_peak_mb(root, action, "--no-cache")
        return f"| {name} | {seconds:.1f} s | {megabytes:.0f} MB |"

    yield "| Work | Time | Peak memory |\n|---|---|---|"
    for files in (300, 3000):
        yield row(f"check, {files:,} files", write_repository(scratch / f"files_{files}", files), "check")
    for tasks in (500, 5000):
        root = write_repository(scratch / f"tasks_{tasks}", 1, [taskflow], tasks)
        for action in ("check", "run"):
            yield row(f"{action}, one DAG of {tasks:,} tasks", root, action)


def main() -> None:
    tables: dict[str, Callable[[Path], Iterator[str]]] = {
        "peers": lambda scratch: beside_peers.table(scratch, options.rounds),
        "other": lambda scratch: other_work(scratch, options.rounds),
        "features": features.table,
        "scaling": scaling,
        "real": lambda scratch: real.table(scratch, options.rounds, options.real),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=tables, nargs="+", help="print only these tables")
    parser.add_argument(
        "--real",
        metavar="CHECKOUT",
        nargs="+",
        type=Path,
        default=[],
        help="time these repositories too; a plain DagBag imports their files with no sandbox",
    )
    options = parser.parse_args()
    machine = f"{os.cpu_count()} {platform.machine()} cores"
    print(f"Airflow {version('apache-airflow')}, Python {platform.python_version()}, {machine}")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.only or [name for name in tables if name != "real" or options.real]:
            print()
            for line in tables[name](Path(folder)):
                print(line, flush=True)


if __name__ == "__main__":
    main()
