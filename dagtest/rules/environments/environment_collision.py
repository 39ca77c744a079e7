from collections import defaultdict
from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.environments.writes import Write, foreign_writes, shared_projects, writes
from dagtest.rules.registry import rule


@rule("environment-collision", Severity.WARNING)
def environment_collision(repo: Snapshot) -> Iterator[Problem]:
    """Two environments write the same table or object.

    Both pipelines run, and each overwrites or doubles the other's data. A database table counts when
    both environments' Connections name the same server.
    """
    reported = {write.uri for write, _ in foreign_writes(repo)}
    shared = shared_projects(repo)
    writers: dict[tuple[str, str | None], dict[str, Write]] = defaultdict(dict)
    for write in writes(repo):
        # Two environments may keep their own tables in one dataset, and their own objects in one bucket.
        fills_container = write.uri.endswith((".*", "/*")) and write.mode in ("create", "modify")
        if write.uri not in reported and write.project not in shared and not fills_container:
            writers[write.uri, write.server].setdefault(write.env, write)
    for (uri, _), by_env in writers.items():
        if len(by_env) > 1:
            first, envs = next(iter(by_env.values())), tuple(by_env)
            yield first.problem(f"{' and '.join(envs)} both write {uri}", "give each environment its own target", envs)
