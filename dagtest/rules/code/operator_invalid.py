from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.misuses import misuses
from dagtest.rules.registry import rule


@rule("operator-invalid", Severity.ERROR)
def operator_invalid(repo: Snapshot) -> Iterator[Problem]:
    """An operator is accepted when the file is parsed, and is sure to fail when it runs.

    It has no `execute` or `poke`, or has an argument that it or its service refuses: a number in a shell's `env`,
    a `@task` function as `python_callable`, text as a callback, no `conn_id`, a URL for an S3 bucket, or a BigQuery
    job with a misplaced query, a wrong disposition or partition, or two wildcards in a URI. An argument may be the
    None that `dict.update()` returns, and a sensor's `execution_date_fn` may raise.

    Pods and Docker containers are built as their providers build them, with no cluster. Their image, command,
    environment, secrets, labels, mounts and resources are held to Kubernetes' rules, and a comma that is missing
    between two arguments is found.
    """
    for task, misuse in misuses(repo, "argument"):
        yield task.problem(misuse.location, misuse.detail)
