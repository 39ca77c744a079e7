"""Copies into the wheel two libraries that cannot be dependencies, as Airflow's constraints would get in their way.

- `zetasql` demands protobuf 6. Its WebAssembly module and message descriptors, which are all we use, work with 4 and 5.
- `sqlglot` changes how it reads SQL from one release to the next, and Airflow pins an older one than we need.

Each copy is a top-level package, since an editable install reads `dagtest` itself from the source tree.
"""

import re
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CarryLibraries(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = TemporaryDirectory()
        folder = Path(self._scratch.name)
        _copy("zetasql", (".wasm", "_pb2.py"), folder / "dagtest_zetasql")
        _copy("sqlglot", (".py", "py.typed"), folder / "dagtest_sqlglot")
        for module in (folder / "dagtest_sqlglot").rglob("*.py"):
            module.write_bytes(re.sub(rb"(?<![\w/])sqlglot\b", b"dagtest_sqlglot", module.read_bytes()))
        build_data["force_include"].update({str(package): package.name for package in folder.iterdir()})

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


def _copy(name: str, endings: tuple[str, ...], target: Path) -> None:
    """Copy a build requirement's licence, and its files with these endings."""
    for file in distribution(name).files or ():
        if file.name == "LICENSE" or file.name.endswith(endings):
            copy = target / ("LICENSE" if file.name == "LICENSE" else file.relative_to(name))
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(file.read_binary())
