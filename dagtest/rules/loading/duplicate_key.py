from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("duplicate-key", Severity.ERROR)
def duplicate_key(repo: Snapshot) -> Iterator[Problem]:
    """A YAML or JSON file that a DAG file reads has the same key twice in one mapping.

    Python's parsers keep the last value without a word. Often an entry's heading was lost,
    and its keys have overwritten those of the entry above.
    """
    config_files = {path for config in repo.configs.values() for path in config.files}
    for file in repo.files:
        for key in file.duplicate_keys:
            if key.location.path not in config_files:
                help = "only the last value is used; remove one, or restore the heading between them"
                yield Problem(key.location, key.name, help, envs=(file.env,), affects=(file.path,))
