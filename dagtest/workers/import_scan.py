"""Guessing from its text which libraries a file imports, directly or through helpers. A wrong guess only costs time."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from dagtest.model.settings import Settings

_IMPORT = re.compile(r"^([ \t]*)(?:from\s+(\.*)([\w.]*)\s+)?import\s+(\([^)]*\)|[^\n#;]*)", re.MULTILINE)
# Below this an indented import may be a task's, or only a type checker's.
_END_OF_HEADER = re.compile(r"^[ \t]*(def |async def |if .*TYPE_CHECKING)|\Z", re.MULTILINE)
_IMPORTED_NAME = re.compile(r"#.*|([\w.]+)(?:\s+as\s+\w+)?")


class ImportScan:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._roots = [settings.path(folder) for folder in settings.import_roots]
        self._direct: dict[Path, list[str | Path]] = {}
        self._own: dict[tuple[Path | None, str], list[Path]] = {}

    @cached_property
    def set_up_files(self) -> list[Path]:
        plugins = sorted(self._settings.path(self._settings.plugins_folder).rglob("*.py"))
        return [*self._own_files("airflow_local_settings"), *plugins]

    def libraries(self, paths: Iterable[str]) -> list[str]:
        """Those of these DAG files, the plugins and the local settings, as `module` or `module:name`."""
        files = [*self.set_up_files, *map(self._settings.path, paths)]
        seen: dict[str | Path, None] = {}
        pending: list[str | Path] = list(reversed(files))
        while pending:
            if (item := pending.pop()) not in seen:
                seen[item] = None
                if isinstance(item, Path):
                    if item not in self._direct:
                        self._direct[item] = list(self._imports(item))
                    pending += reversed(self._direct[item])
        return [item for item in seen if isinstance(item, str)]

    def _imports(self, file: Path) -> Iterator[str | Path]:
        try:
            text = file.read_text(errors="replace")
        except OSError:
            return
        header = next(_END_OF_HEADER.finditer(text)).start()
        for found in _IMPORT.finditer(text):
            indent, dots, package, listed = found.groups("")
            if indent and found.start() > header:
                continue
            folder = file.parents[min(len(dots), len(file.parents)) - 1] if dots else None
            for name in filter(None, _IMPORTED_NAME.findall(listed)):
                if own := self._own_files(f"{package}.{name}".lstrip("."), folder):
                    yield from own
                elif not dots:
                    yield f"{package}:{name}" if package else name

    def _own_files(self, module: str, folder: Path | None = None) -> list[Path]:
        """The repository's files that importing a dotted name would run."""
        if (folder, module) not in self._own:
            parts = module.split(".")
            roots = [folder] if folder else self._roots
            stems = [root.joinpath(*parts[: end + 1]) for root in roots for end in range(len(parts))]
            files = (file for stem in stems for file in (stem / "__init__.py", Path(f"{stem}.py")))
            self._own[folder, module] = [file for file in files if file.is_file()]
        return self._own[folder, module]
