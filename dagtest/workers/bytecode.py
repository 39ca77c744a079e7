"""Making sure that libraries are compiled only once."""

import os
from importlib.machinery import PathFinder
from importlib.util import cache_from_source
from pathlib import Path

from dagtest.repo.cachedir import user_cache_dir


def bytecode_environ() -> dict[str, str]:
    """uv compiles nothing by default, and a sandboxed worker cannot write beside the source. Our cache then serves."""
    if _is_compiled():
        return {"PYTHONDONTWRITEBYTECODE": "1"}
    return {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(user_cache_dir() / "bytecode")}


def _is_compiled() -> bool:
    """Go by modules that no ordinary use imports, and which so only an installer compiles."""
    airflow = PathFinder.find_spec("airflow")
    probes = [Path(airflow.origin).parent / "example_dags" / "tutorial.py"] if airflow and airflow.origin else []
    probes.append(Path(__file__).with_name("server.py"))
    return "PYTHONPYCACHEPREFIX" not in os.environ and all(Path(cache_from_source(probe)).exists() for probe in probes)
