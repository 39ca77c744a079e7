"""Working on the files of another commit, or of git's index."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec.structs import replace

from dagtest.model.errors import UsageError
from dagtest.model.report import Report
from dagtest.model.settings import Settings
from dagtest.repo import git
from dagtest.repo.root import settings_file
from dagtest.repo.settings import settings_at
from dagtest.report.masking import MASKER
from dagtest.workers.manager import Workers


@contextmanager
def workers_at(workers: Workers, tree: str, from_disk: Iterable[str] = ()) -> Iterator[Workers]:
    """Workers for a temporary copy of a git tree. The cache goes by content, so only what differs is loaded again.

    The files and folders of `from_disk` are taken from the disk instead.
    """
    workers.dismiss()
    own = workers.settings
    with tempfile.TemporaryDirectory(prefix="dagtest-") as scratch:
        root = git.export(Path(own.root), tree, Path(scratch).resolve(), from_disk)
        try:
            settings = settings_at(root, settings_file(root), named=own.dag_folders == ["."])
            settings.select, settings.ignore = own.select, own.ignore
            MASKER.add_environments(settings.environments)
            with closing(Workers(settings, workers.uses_cache, workers.progress)) as others:
                yield others
        except UsageError as error:
            error.args = (str(error).replace(str(root), own.root),)
            raise


def with_real_paths(report: Report, copy: Workers, workers: Workers) -> Report:
    """An exception may name a file of the temporary copy."""
    findings = [
        replace(each, message=each.message.replace(copy.settings.root, workers.settings.root))
        for each in report.findings
    ]
    return replace(report, findings=findings)


def named_files(settings: Settings) -> list[str]:
    """The files that describe the deployment. They often hold secrets, so a clone may have to be given them."""
    files = ((each.dotenv, each.variables_file, each.connections_file) for each in settings.environments)
    return [path for paths in files for path in paths if path]
