"""Checking again whenever a file is saved, with the daemon keeping Airflow imported."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from dagtest.api.checking import check_all, narrow_to_paths
from dagtest.model.errors import UsageError
from dagtest.model.report import Report
from dagtest.model.settings import Settings
from dagtest.repo.airflowignore import walk
from dagtest.workers.manager import Progress, Workers

_POLL_SECONDS = 0.05

Stamps = dict[Path, tuple[int, int]]


def watch(
    load_settings: Callable[[], Settings], paths: Sequence[str], envs: Sequence[str], cache: bool, progress: Progress
) -> Iterator[Report | UsageError]:
    """Yield a report now and after each change; or a mistake in the settings, as the next save may mend it."""
    settings = load_settings()
    inputs: set[str] = set()
    with ExitStack() as at_exit:
        while True:
            stamps = _stamps(settings, inputs)
            try:
                settings = load_settings()
                with closing(Workers(settings, cache, progress)) as workers:
                    checked = check_all(workers, envs)
                known, inputs = inputs, {path for file in checked.files for path in file.facts.reads}
                stamps = _stamps(settings, inputs) | stamps if inputs != known else stamps
                yield narrow_to_paths(checked, settings, paths) if paths else checked.report
                if workers.launch_daemon(wait=True) and not settings.daemon:
                    at_exit.callback(workers.daemon.stop)
            except UsageError as error:
                yield error
            while (now := _stamps(settings, inputs)).items() <= stamps.items() and not _vanished(stamps, now):
                time.sleep(max(_POLL_SECONDS, len(now) / 10_000))


def _vanished(before: Stamps, now: Stamps) -> bool:
    return any(not path.exists() for path in before.keys() - now.keys())


def _stamps(settings: Settings, inputs: set[str]) -> Stamps:
    root = Path(settings.root)
    folders = [root / folder for folder in (*settings.dag_folders, settings.plugins_folder, settings.fixtures)]
    stamps = {}
    with suppress(OSError):
        listed = [folder / path for folder in folders if folder.is_dir() for path in walk(folder, None)]
        for path in (
            *listed,
            *(root / name for name in (*inputs, "pyproject.toml", "dagtest.toml", settings.baseline)),
        ):
            with suppress(OSError):
                status = path.stat()
                stamps[path] = status.st_mtime_ns, status.st_size
    return stamps
