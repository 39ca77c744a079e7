"""Checkouts of real repositories, which the caller has prepared and whose packages are installed."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from beside_peers import PEERS, migrated_airflow
from timing import command, medians, wall_and_cpu_seconds

from dagtest.airflow.boot import option_variable
from dagtest.model.settings import Settings
from dagtest.repo.settings import load_settings

_VERDICTS = (0, 1, 4)


def table(scratch: Path, rounds: int, checkouts: Sequence[Path]) -> Iterator[str]:
    yield "| Repository | check, `--no-cache` | Plain DagBag | check, nothing changed | run | Its CPU time |"
    yield "|---|---|---|---|---|---|"
    for number, checkout in enumerate(checkouts):
        # A plain DagBag has no sandbox, and may write beside the DAGs.
        root = shutil.copytree(checkout, scratch / f"real_{number}" / checkout.resolve().name, symlinks=True)
        settings = load_settings(root)
        check = ("dagtest", "check", "--env", settings.environment().name)
        environ = _environ_of(settings) | migrated_airflow(scratch)
        dagbag = command(root, "python", PEERS / "plain_dagbag.py", *settings.dag_folders, environ=environ)
        # The first of these fills the cache, and compiles what the other two import.
        unchanged = medians([command(root, *check, codes=_VERDICTS)], rounds)[0]
        failing = str(dagbag()).split()[-1]
        cold, plain = medians([command(root, *check, "--no-cache", codes=_VERDICTS), dagbag], rounds, warm_up=False)
        wall, cpu = wall_and_cpu_seconds(command(root, "dagtest", "run", codes=_VERDICTS))
        times = f"{cold:.1f} s | {plain:.1f} s, {failing} files fail | {unchanged:.2f} s | {wall:.0f} s | {cpu:.0f} s"
        yield f"| {checkout} | {times} |"


def _environ_of(settings: Settings) -> dict[str, str]:
    """Give Airflow the Variables, connections, options and import roots that dagtest uses."""
    env = settings.environment()
    return {
        **{option_variable(option): str(value) for option, value in settings.airflow.items()},
        **{f"AIRFLOW_VAR_{name.upper()}": value for name, value in env.variables.items()},
        **{f"AIRFLOW_CONN_{name.upper()}": json.dumps(fields) for name, fields in env.connections.items()},
        **env.environ,
        "AIRFLOW__CORE__DAGS_FOLDER": str(settings.path(settings.dag_folders[0])),
        "AIRFLOW__CORE__PLUGINS_FOLDER": str(settings.path(settings.plugins_folder)),
        "PYTHONPATH": os.pathsep.join(str(settings.path(folder)) for folder in settings.import_roots),
    }
