from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("config-invalid", Severity.ERROR)
def config_invalid(repo: Snapshot) -> Iterator[Problem]:
    """A config file has bad syntax, or a duplicate, unknown or missing key.

    It must give `default_project` under each environment, and nothing else.
    """
    for config in repo.configs.values():
        for fault in config.faults:
            yield Problem(fault.location, fault.message, fault.help)
