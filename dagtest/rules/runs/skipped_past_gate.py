from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.probed import probe_faults
from dagtest.rules.registry import rule


@rule("skipped-past-gate", Severity.ERROR)
def skipped_past_gate(repo: Snapshot) -> Iterator[Problem]:
    """With `--probe`, a task is skipped on a date on which its own short circuit or branch lets it through.

    It also waits for a task that another gate skips, and by default one skipped parent skips a task.
    """
    help = 'give it trigger_rule="none_failed_min_one_success", or let it wait for its gate alone'
    return probe_faults(repo, "skipped-past-gate", help)
