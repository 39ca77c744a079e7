"""Which files the conventions apply to."""

import posixpath
import re

from dagtest.model.layout import FolderConfig, folder_parts, path_parts, suffix_of
from dagtest.model.snapshot import Snapshot


def pipeline_files(repo: Snapshot) -> list[str]:
    """The files that have the conventional suffix, give a DAG, or fail inside the plugin that would make one."""
    suffix, plugins = suffix_of(repo.settings.conventions), f"{repo.settings.plugins_folder}/"
    if suffix is None:
        return []
    paths = {
        file.path
        for file in repo.files + repo.skipped
        if (suffix != ".py" and file.path.lower().endswith(suffix))
        or any(not dag.via_import for dag in file.dags)
        or (file.error and file.error.location.path.startswith(plugins))
    }
    return sorted(paths)


def config_of(repo: Snapshot, path: str) -> FolderConfig | None:
    return repo.configs.get(posixpath.dirname(path))


def misplaced(repo: Snapshot, path: str) -> bool:
    return folder_parts(repo.settings, posixpath.dirname(path)) is None


def illegal_names(repo: Snapshot, path: str) -> dict[str, str]:
    pattern, parts = repo.settings.conventions.name_pattern, path_parts(repo.settings, path) or {}
    return {part: name for part, name in parts.items() if pattern and not re.fullmatch(pattern, name)}


def breaks_conventions(repo: Snapshot, path: str) -> bool:
    if not repo.settings.conventions.path:
        return False
    config = config_of(repo, path)
    bad_config = config is not None and (len(config.files) != 1 or bool(config.faults))
    return bad_config or path_parts(repo.settings, path) is None or bool(illegal_names(repo, path))
