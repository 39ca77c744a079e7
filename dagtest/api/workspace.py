"""A repository together with its workers, which stay warm from one call to the next."""

from collections.abc import Sequence

from dagtest.api import checking
from dagtest.model.report import Report
from dagtest.model.runs import RunRequest
from dagtest.model.settings import Settings
from dagtest.repo.discovery import Discovery
from dagtest.report.masking import MASKER
from dagtest.workers.manager import Progress, Workers


class Workspace:
    """Paths and targets are relative to the root. A target is a file, a folder or a DAG id."""

    def __init__(
        self, settings: Settings, *, cache: bool = True, progress: Progress | None = None, interactive: bool = False
    ) -> None:
        self.settings = settings
        MASKER.add_environments(settings.environments)
        self.workers = Workers(settings, cache, progress, interactive)

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.workers.close()
        # Only now, or it would take the cores from this command.
        if self.settings.daemon:
            self.workers.launch_daemon()

    @property
    def discovery(self) -> Discovery:
        return self.workers.discovery

    def check(self, paths: Sequence[str] = (), *, envs: Sequence[str] = (), baseline: bool = True) -> Report:
        """Check the whole repository, as DAGs refer to each other, and report on these paths."""
        checked = checking.check_all(self.workers, envs, baseline)
        return checking.narrow_to_paths(checked, self.settings, paths) if paths else checked.report

    def check_change(
        self, since: str | None, paths: Sequence[str] = (), *, envs: Sequence[str] = (), compare: bool = False
    ) -> Report:
        """Report on the commits since a ref or, with none, on what is staged. `compare` fills `Report.before`."""
        from dagtest.api.changes import check_change

        return check_change(self.workers, since, paths, envs, compare)

    def run(
        self, targets: Sequence[str], request: RunRequest, *, envs: Sequence[str] = (), fuzz: int = 0, seed: int = 0
    ) -> Report:
        """Dry-run in the request's environment, or in each of `envs`."""
        from dagtest.api.running import run

        MASKER.add_values([request.variables, request.conf])
        return run(self.workers, targets, request, envs, fuzz, seed)

    def render(
        self, target: str, *, tasks: Sequence[str] = (), date: str | None = None, envs: Sequence[str] = ()
    ) -> Report:
        from dagtest.api.rendering import render

        return render(self.workers, target, tasks, date, envs)
