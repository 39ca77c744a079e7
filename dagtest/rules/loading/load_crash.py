from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("load-crash", Severity.ERROR)
def load_crash(repo: Snapshot) -> Iterator[Problem]:
    """A file hangs, ends the interpreter or passes the memory limit while it is loaded.

    Airflow parses each file again and again, and gives up on one that does this.
    The limits are `limits.load-seconds` and `limits.memory-mb`.
    """
    for file in repo.files:
        if crash := file.crash:
            help = "move the work into a task; code outside tasks runs at every parse"
            yield Problem(crash.location, crash.message, help, envs=(file.env,), affects=(file.path,))
