"""Presets: values for ordinary settings, which the repository's own override."""

import re
from pathlib import Path
from typing import Any, Literal

from dagtest.repo.airflowignore import walk

PRESETS: dict[str, dict[str, Any]] = {
    "airflow": {},
    "saga": {
        "import-roots": [],
        "conventions": {
            "path": "{team}/{domain}/{name}.dag.py",
            "name-pattern": r"[A-Za-z0-9][A-Za-z0-9_-]*",
            "dag-id": "{team}_{domain}_{name}",
            "config-files": ["config.yml", "config.yaml", "config.json"],
            "project-pattern": "saga-{domain}-{env}-{suffix}",
        },
        "environments": {
            "STM": {"environ": {"SAGA_ENV": "STM", "SAGA_XCOM_BUCKET": "saga-xcom-stm"}},
            "PROD": {"production": True, "environ": {"SAGA_ENV": "PROD", "SAGA_XCOM_BUCKET": "saga-xcom-prod"}},
        },
    },
}

_SAGA_IMPORT = re.compile(rb"^\s*from\s+pipeline\s+import\s+(\([^)]*|[^\n]*)\bmake_pipeline\b", re.MULTILINE)


def detect_preset(dag_folders: list[Path]) -> Literal["airflow", "saga"]:
    files = (folder / path for folder in dag_folders for path in walk(folder, None) if path.endswith(".py"))
    sources = (file.read_bytes().removeprefix(b"\xef\xbb\xbf") for file in files if file.is_file())
    return (
        "saga" if any(b"make_pipeline" in source and _SAGA_IMPORT.search(source) for source in sources) else "airflow"
    )


def preset_options(preset: str, plugins: Path) -> dict[str, str]:
    """The Airflow options that a preset's deployment sets."""
    if preset == "saga" and (plugins / "pipeline" / "xcom.py").is_file():
        return {"core.xcom_backend": "pipeline.xcom.SagaXComBackend"}
    return {}
