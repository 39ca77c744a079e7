"""What the command line and the pytest plugin call."""

from collections.abc import Sequence
from typing import Any

from dagtest.api.targets import shard
from dagtest.api.workspace import Workspace
from dagtest.model.report import Report
from dagtest.model.runs import RunRequest
from dagtest.model.settings import Settings

__all__ = ["Workspace", "check", "render", "run", "shard"]


def check(settings: Settings, paths: Sequence[str] = (), *, cache: bool = True, **options: Any) -> Report:
    with Workspace(settings, cache=cache) as workspace:
        return workspace.check(paths, **options)


def run(settings: Settings, targets: Sequence[str], request: RunRequest, **options: Any) -> Report:
    with Workspace(settings) as workspace:
        return workspace.run(targets, request, **options)


def render(settings: Settings, target: str, **options: Any) -> Report:
    with Workspace(settings) as workspace:
        return workspace.render(target, **options)
