"""A domain folder's config file, which names its project in each environment."""

import json
import os
from pathlib import Path
from typing import Any

import yaml

from pipeline.errors import ConfigError

ENVIRONMENTS = ("STM", "PROD")
CONFIG_NAMES = ("config.yml", "config.yaml", "config.json")


def current_environment() -> str:
    env = os.environ.get("SAGA_ENV") or "STM"
    if env.upper() not in ENVIRONMENTS:
        raise ConfigError(f"SAGA_ENV is {env!r}, and must be {' or '.join(ENVIRONMENTS)}")
    return env.upper()


def default_project(folder: Path, env: str) -> str:
    path = _config_file(folder)
    label = f"{folder.name}/{path.name}"
    config = _parse(path, label)
    keys = [key for key in config if str(key).upper() == env] if isinstance(config, dict) else []
    if not keys:
        raise ConfigError(f"{label} has no {env} section")
    if len(keys) > 1:
        raise ConfigError(f"{label} has both {' and '.join(keys)}; keep one")
    section = config[keys[0]] if isinstance(config[keys[0]], dict) else {}
    project = section.get("default_project")
    if not isinstance(project, str) or not project:
        others = ", ".join(str(key) for key in section if key != "default_project")
        raise ConfigError(f"{label} gives no default_project under {env}" + (f", only {others}" if others else ""))
    return project


def _config_file(folder: Path) -> Path:
    found = [name for name in CONFIG_NAMES if (folder / name).is_file()]
    if not found:
        raise ConfigError(f"the domain folder {folder.name} needs one of {', '.join(CONFIG_NAMES)}")
    if len(found) > 1:
        raise ConfigError(f"the domain folder {folder.name} has {' and '.join(found)}; keep one")
    return folder / found[0]


def _parse(path: Path, label: str) -> Any:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return json.loads(text) if path.suffix == ".json" else yaml.safe_load(text)
    except (ValueError, yaml.YAMLError) as error:
        raise ConfigError(f"{label} cannot be read: {error}") from None
