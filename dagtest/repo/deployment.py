"""What a repository's airflow.cfg, Dockerfiles and Compose files say of its deployment."""

import configparser
import os
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from dagtest.model.errors import InputError
from dagtest.repo.text import read_text

DEPLOYMENT_HOMES = ("/opt/airflow", "/usr/local/airflow", "/home/airflow/gcs")

# The options that change what a DAG means. The others name real databases, brokers and secrets backends.
DAG_OPTIONS = (
    "api.base_url",
    "core.allowed_deserialization_classes",
    "core.dag_discovery_safe_mode",
    "core.dag_ignore_file_syntax",
    "core.default_task_retries",
    "core.default_timezone",
    "core.enable_xcom_pickling",
    "core.max_map_length",
    "core.might_contain_dag_callable",
    "core.xcom_backend",
    "operators.allow_illegal_arguments",
    "scheduler.catchup_by_default",
    "scheduler.create_cron_data_intervals",
    "scheduler.create_delta_data_intervals",
    "webserver.base_url",
)
# The airflow.cfg that Airflow writes spells out its own defaults, by paths that differ between versions.
_DEFAULT_CODE = re.compile(r"airflow\.[\w.]+\.(BaseXCom|might_contain_dag_via_default_heuristic)")

_IMAGE_FILES = ("Dockerfile", "*compose.y*ml")
_OPTION = re.compile(r"""^[^#\n]*?(AIRFLOW__\w+)[ \t:=]+["']?(?:\$\{\w+:?-)?(\w[\w./:-]*)\}?["']?\s*$""", re.MULTILINE)
_PYTHON_PATH = re.compile(r"""^[^#\n]*?\bPYTHONPATH[ \t:=]+["']?([^\s"']+)""", re.MULTILINE)
_VOLUME = re.compile(r"""^[ \t]*- +["']?(?:\$\{[^}\n]*\}/|(?=\.))([\w./-]+):(/[\w./-]+)""", re.MULTILINE)
_HOME_VARIABLE = re.compile(r"\$\{?AIRFLOW\w*_HOME\}?")
_CODE = (".py", ".sql", ".sh")
_MAX_FOLDERS = 200


class Deployment:
    """`home` is the folder of the checkout that becomes AIRFLOW_HOME."""

    def __init__(self, root: Path, home: Path) -> None:
        self.root, self.home = root, home
        folders = dict.fromkeys((root / "docker", root, home))
        files = [file for folder in folders for glob in _IMAGE_FILES for file in sorted(folder.glob(glob))]
        self._texts = {file: file.read_text(encoding="utf-8", errors="replace") for file in files if file.is_file()}

    def mentions(self, pattern: str) -> bool:
        return any(re.search(pattern, text) for text in self._texts.values())

    def code_volumes(self) -> dict[str, Path]:
        """The folders of code that Compose mounts, by where. A place that this machine has itself is left alone."""
        volumes = {}
        for file, text in self._texts.items():
            for source, target in _VOLUME.findall(text):
                folder = (file.parent / source).resolve()
                if self.root in folder.parents and not os.access(target, os.F_OK) and _holds_code(folder):
                    volumes[target.rstrip("/")] = folder
        return volumes

    def python_path(self) -> Iterator[Path]:
        """The folders of the checkout that PYTHONPATH names."""
        entries = [
            entry for text in self._texts.values() for found in _PYTHON_PATH.findall(text) for entry in found.split(":")
        ]
        places = dict.fromkeys(DEPLOYMENT_HOMES, self.home) | self.code_volumes() if entries else {}
        for entry in entries:
            deployed = Path(_HOME_VARIABLE.sub(DEPLOYMENT_HOMES[0], entry))
            if nearest := max(filter(deployed.is_relative_to, places), key=len, default=None):
                yield places[nearest] / deployed.relative_to(nearest)

    def options(self) -> dict[str, str]:
        options = _read_config(self.home / "airflow.cfg") | _read_config(self.home / "config" / "airflow.cfg")
        for text in self._texts.values():
            options |= options_in_environ(dict(_OPTION.findall(text)))
        return {option: value for option, value in options.items() if value and not _DEFAULT_CODE.fullmatch(value)}


def _holds_code(folder: Path) -> bool:
    """A mounted folder of logs or data may be huge, so only its first folders are searched."""
    return any(name.endswith(_CODE) for _, _, names in islice(os.walk(folder), _MAX_FOLDERS) for name in names)


def options_in_environ(environ: Mapping[str, str]) -> dict[str, str]:
    named = {f"AIRFLOW__{option.replace('.', '__').upper()}": option for option in DAG_OPTIONS}
    return {named[name]: value for name, value in environ.items() if name in named}


def _read_config(file: Path) -> dict[str, str]:
    if not file.is_file():
        return {}
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(read_text(file))
    except configparser.Error as error:
        raise InputError(file, getattr(error, "lineno", None), "not a valid Airflow config file") from None
    options = {f"{section}.{key}": value for section in parser for key, value in parser[section].items()}
    return {option: value for option, value in options.items() if option in DAG_OPTIONS}
