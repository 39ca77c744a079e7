"""Settings that a repository's layout and deployment files imply."""

import configparser
import re
from pathlib import Path

from dagtest.model.errors import InputError, UsageError
from dagtest.repo.text import read_text

DEPLOYMENT_HOMES = ("/opt/airflow", "/usr/local/airflow", "/home/airflow/gcs")

# The options that change what a DAG means. The others name real databases, brokers and secrets backends.
DAG_OPTIONS = (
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
)

_NOT_LIBRARIES = {"dags", "plugins", "config", "tests", "test", "fixtures", "docs", "venv"}


def detect_dag_folders(root: Path, named: bool) -> list[str]:
    """`dags/`, else the only `*/dags/`, else the folder itself if the user named it."""
    if (root / "dags").is_dir():
        return ["dags"]
    nested = sorted(f"{path.parent.name}/dags" for path in root.glob("[!.]*/dags") if path.is_dir())
    nested = [folder for folder in nested if folder.partition("/")[0] not in _NOT_LIBRARIES]
    if len(nested) > 1:
        raise UsageError(f"{root} has several DAG folders ({', '.join(nested[:3])}); name one, or set dag-folders")
    if not nested and not named:
        raise UsageError(f"{root} has no dags/ folder; name the folder that holds your DAGs, or set dag-folders")
    return nested or ["."]


def detect_import_roots(root: Path, home: Path) -> list[Path]:
    """The home folder and `src/`, where the repository shows that its deployment imports from them."""
    libraries = (path for path in home.iterdir() if path.is_dir() and path.name.isidentifier())
    imports_home = (
        (home / "dags" / "__init__.py").exists()
        or (home / ".astro").exists()
        or any(path.name not in _NOT_LIBRARIES and any(path.glob("*.py")) for path in libraries)
        or (home / "include").is_dir()
        or any(re.search(rb"PYTHONPATH|astronomer|astrocrpublic", file.read_bytes()) for file in _image_files(root))
    )
    return [home] * imports_home + [root / "src"] * (root / "src").is_dir()


def detect_deploy_paths(folders: dict[str, str]) -> dict[str, str]:
    """Map the usual deployments' folders to the checkout's, given by their deployed names."""
    return {f"{home}/{name}": folder for home in DEPLOYMENT_HOMES for name, folder in folders.items()}


def detect_options(root: Path, home: Path) -> dict[str, str]:
    options: dict[str, str] = {}
    for file in (home / "airflow.cfg", home / "config" / "airflow.cfg"):
        if file.is_file():
            parser = configparser.RawConfigParser(strict=False)
            try:
                parser.read_string(read_text(file))
            except configparser.Error as error:
                raise InputError(file, getattr(error, "lineno", None), "not a valid Airflow config file") from None
            options |= {f"{section}.{key}": value for section in parser for key, value in parser[section].items()}
    for file in _image_files(root):
        settings = re.findall(rb"^[^#\n]*?(AIRFLOW__\w+)[ \t:=]+[\"']?([\w./-]+)[\"']?\s*$", file.read_bytes(), re.M)
        options |= options_in_environ({name.decode(): value.decode() for name, value in settings})
    return {option: value for option, value in options.items() if option in DAG_OPTIONS and value}


def options_in_environ(environ: dict[str, str]) -> dict[str, str]:
    named = {f"AIRFLOW__{option.replace('.', '__').upper()}": option for option in DAG_OPTIONS}
    return {named[name]: value for name, value in environ.items() if name in named}


def _image_files(root: Path) -> list[Path]:
    return [file for glob in ("Dockerfile", "*compose.y*ml") for file in sorted(root.glob(glob)) if file.is_file()]
