"""Loading settings: the file's table, over its preset, over what the layout implies."""

import os
import re
from pathlib import Path
from typing import Any

import msgspec

from dagtest.model.settings import Conventions, Environment, Limits, OperatorEntry, Settings
from dagtest.model.suggest import with_suggestion
from dagtest.repo import detection
from dagtest.repo.environments import resolve_environment
from dagtest.repo.presets import PRESETS, detect_preset, preset_options
from dagtest.repo.root import SettingsFile, find_root


def load_settings(start: Path, named: bool = False) -> Settings:
    """The settings of the repository that holds `start`. A named folder with no `dags/` is itself the DAG folder."""
    root, file = find_root(start)
    return settings_at(root, file, named)


def settings_at(root: Path, file: SettingsFile | None, named: bool = False) -> Settings:
    file = file or SettingsFile(root, {}, "")
    own = _convert(file.table, file)
    dag_folders = _dag_folders(root, own, file, named)
    preset = own.preset if "preset" in file.table else detect_preset([root / folder for folder in dag_folders])
    table = _overlay(PRESETS[preset], file.table)
    settings = _convert(table, file)
    settings.root, settings.preset, settings.dag_folders = str(root), preset, dag_folders
    settings.environments = [resolve_environment(each, settings) for each in settings.environments or [Environment()]]
    _add_detected(settings, table)
    return settings


def _dag_folders(root: Path, own: Settings, file: SettingsFile, named: bool) -> list[str]:
    if "dag-folders" not in file.table:
        return detection.detect_dag_folders(root, named)
    folders = []
    for entry in own.dag_folders:
        paths = sorted(root.glob(entry)) if "*" in entry and not Path(entry).is_absolute() else [root / entry]
        if not (found := [_relative(path, root) for path in paths if path.is_dir()]):
            raise file.error("dag-folders", f"the DAG folder {entry!r} does not exist")
        folders += found
    if not folders:
        raise file.error("dag-folders", "dag-folders names no folder")
    return folders


def _add_detected(settings: Settings, table: dict[str, Any]) -> None:
    root = Path(settings.root)
    first = root / settings.dag_folders[0]
    home = first.parent if first != root and first.name == "dags" else root
    if "plugins-folder" not in table:
        settings.plugins_folder = _relative(home / "plugins", root)
    beside = {name: _relative(home / name, root) for name in ("config", "include") if (home / name).is_dir()}
    deployed = {"dags": settings.dag_folders[0], "plugins": settings.plugins_folder} | beside
    settings.deploy_paths = detection.detect_deploy_paths(deployed) | settings.deploy_paths

    if "import-roots" not in table:
        settings.import_roots = [_relative(path, root) for path in detection.detect_import_roots(root, home)]
    roots = [*settings.dag_folders, _relative(home / "config", root), settings.plugins_folder, *settings.import_roots]
    settings.import_roots = [folder for folder in dict.fromkeys(roots) if (root / folder).is_dir()]

    settings.airflow = {
        **detection.detect_options(root, home),
        **preset_options(settings.preset, root / settings.plugins_folder),
        **detection.options_in_environ(settings.environment().environ),
        **settings.airflow,
    }


def _convert(table: dict[str, Any], file: SettingsFile) -> Settings:
    _refuse_unknown_keys(table, Settings, file)
    _refuse_unknown_keys(table.get("conventions"), Conventions, file)
    _refuse_unknown_keys(table.get("limits"), Limits, file)
    for key, section in (("environments", Environment), ("operators", OperatorEntry)):
        entries = table.get(key, {})
        if not isinstance(entries, dict) or not all(isinstance(entry, dict) for entry in entries.values()):
            raise file.error(key, f"{key} must be tables by name, such as [{key}.NAME]")
        for entry in entries.values():
            _refuse_unknown_keys(entry, section, file)
    environments = [entry | {"name": name} for name, entry in table.get("environments", {}).items()]
    dotted = {"airflow": _dotted(table["airflow"])} if isinstance(table.get("airflow"), dict) else {}
    try:
        settings = msgspec.convert(table | dotted | {"environments": environments}, Settings)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at ")
        key = re.findall(r"[a-z][\w-]*", place)[-1]
        raise file.error(key, f"the setting {key!r} is wrong: {cause[0].lower()}{cause[1:]}") from None
    _check_values(settings, file)
    return settings


def _check_values(settings: Settings, file: SettingsFile) -> None:
    for key in ("name-pattern", "dag-id-pattern", "task-id-pattern"):
        try:
            re.compile(getattr(settings.conventions, key.replace("-", "_")) or "")
        except re.error as error:
            raise file.error(key, f"{key} is not a regular expression: {error}") from None
    for option in settings.airflow:
        if "." not in option:
            raise file.error(option, f"the Airflow option {option!r} must be written as section.key")


def _refuse_unknown_keys(table: Any, section: type[msgspec.Struct], file: SettingsFile) -> None:
    known = set(section.__struct_encode_fields__) - {"root", "name"}
    for key in table if isinstance(table, dict) else ():
        if key not in known:
            raise file.error(key, with_suggestion(f"unknown setting {key!r}", key, known))


def _dotted(table: dict[str, Any]) -> dict[str, Any]:
    """Accept `core.key = 1`, which TOML nests, as well as `"core.key" = 1`."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= {f"{key}.{inner}": item for inner, item in value.items()} if isinstance(value, dict) else {key: value}
    return {key.lower(): value for key, value in flat.items()}


def _overlay(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _overlay(base[key], value) if both_tables else value
    return merged


def _relative(path: Path, root: Path) -> str:
    return os.path.relpath(path, root)
