"""Finds dbt selectors that can match nothing.

Starting dbt takes seconds, and needs its packages and a profile. So the project's files are read instead, and a
selector is reported only if a name in it is that of no file, folder, tag or declaration there.
"""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from dagtest.inspect.operators.shell.paths import in_checkout
from dagtest.inspect.operators.usage import Usage
from dagtest.inspect.values import known
from dagtest.model.code import Misuse
from dagtest.model.sql import MADE_UP
from dagtest.model.suggest import did_you_mean
from dagtest.sandbox.guard import unguarded

_SELECTING = ("--select", "-s", "--models", "--model", "-m")
_SELECTOR = re.compile(r"@?(?:\d*\+)?(?:(tag|source|path|file|fqn):)?([\w./-]+?)(?:\+\d*)?")
_SUFFIXES = (".sql", ".py", ".csv", ".yml", ".yaml")
_USUAL_FOLDERS = ("models", "seeds", "snapshots", "tests", "analyses", "functions", "dbt_packages")
_LIST = r"(\[[^\]]*\]|(?:-.*\s*|#.*\s*)+|.*)"
_PATHS = re.compile(rf"(?:(?:model|source|seed|data|snapshot|test|analysis)-paths|packages-install-path):\s*{_LIST}")
_DECLARED = re.compile(r"""(?:\bname\s*:\s*["']?|\{%-?\s*snapshot\s+)([\w.-]+)""")
_TAGS = re.compile(rf"""tags["']?\s*[:=]\s*{_LIST}""")


def check_selectors(use: Usage, field: str, arguments: list[str], folder: str, variables: dict[str, str]) -> None:
    """`folder` is where the shell stands."""
    options = _options(arguments)
    selectors = [part for name in _SELECTING for value in options.get(name, ()) for part in re.split(r"[\s,]+", value)]
    if not (selectors := list(filter(known, selectors))):
        return
    named = next(iter(options.get("--project-dir", ())), variables.get("DBT_PROJECT_DIR") or ".")
    if not (path := _project_path(use, posixpath.join(folder, named))):
        use.gap(field, "its dbt selectors are not checked, as the project is not found", "map it in deploy-paths")
        return
    with unguarded():
        project = use.scope.once(("dbt", path), lambda: _Project(use.site.sources.root / path))
    for selector in selectors:
        if not (unknown := project.unknown_name(selector)):
            continue
        name, suggestion = unknown
        if project.lacks_packages and not suggestion:
            use.gap(field, f"the dbt selector {selector} can match only in a package", "run `dbt deps`", "missing")
        else:
            place = use.site.place(use.get(field), name, field)
            use.facts.misuses.append(Misuse("dbt-selector", place, selector, suggestion or ""))


def _options(arguments: list[str]) -> dict[str, list[str]]:
    options: dict[str, list[str]] = {}
    values: list[str] = []
    for argument in arguments:
        if re.match(r"\d?[<>]", argument):
            break
        if argument.startswith("-"):
            name, _, value = argument.partition("=")
            values = options.setdefault(name, [])
            values += [value] if value else []
        else:
            values.append(argument)
    return options


def _project_path(use: Usage, folder: str) -> str | None:
    """A folder that starts where only the deployment knows is looked for from the root."""
    relative = posixpath.normpath(folder.replace(MADE_UP, ".", 1) if folder.startswith(MADE_UP) else folder)
    path = in_checkout(use.scope, folder) if posixpath.isabs(folder) else relative
    return path if path and (use.site.sources.root / path / "dbt_project.yml").is_file() else None


class _Project:
    def __init__(self, root: Path) -> None:
        self.names: set[str] = set()
        self.tags: set[str] = set()
        self._computes_tags = False
        for file in _files(root):
            self.names.update(file.relative_to(root).parts, [file.stem], file.stem.split("."))
            if file.suffix != ".csv":
                self._read(file.read_text(encoding="utf-8", errors="replace"))
        lists = [root / name for name in ("packages.yml", "dependencies.yml") if (root / name).is_file()]
        for file in lists:
            self.names.update(re.findall(r"\w+", file.read_text(encoding="utf-8", errors="replace")))
        self.lacks_packages = bool(lists) and not (root / "dbt_packages").is_dir()

    def _read(self, text: str) -> None:
        self.names.update(_DECLARED.findall(text))
        for tags in _TAGS.findall(text):
            self.tags.update(re.findall(r"\w[\w./-]*", tags))
            self._computes_tags |= bool(re.search(r"\{[{%]|\w\(|~|^[*|>]", tags))

    def unknown_name(self, selector: str) -> tuple[str, str | None] | None:
        """A name of the selector that the project lacks, with a suggestion."""
        if not (found := _SELECTOR.fullmatch(selector)) or (found[1] == "tag" and self._computes_tags):
            return None
        method, value = found.groups()
        if method == "tag":
            return None if value in self.tags else (value, did_you_mean(value, self.tags))
        is_path = method in ("path", "file") or "/" in value or value.endswith(_SUFFIXES)
        for name in value.split("/" if is_path else "."):
            # A model may have a version, and dbt names a generic test after its kind, model and column.
            is_derived = re.fullmatch(r"\.*|v\d+|\w+_v\d+|(source_)?(unique|not_null|accepted_values|relat)\w+", name)
            if name not in self.names and not is_derived:
                return name, did_you_mean(name, self.names)
        return None


def _files(root: Path) -> Iterator[Path]:
    """The project's own files, and those of its packages. Models may lie in any folder that its settings name."""
    settings = (root / "dbt_project.yml").read_text(encoding="utf-8", errors="replace")
    named = (word for paths in _PATHS.findall(settings) for word in re.findall(r"[\w.][\w./-]*", paths))
    yield root / "dbt_project.yml"
    for folder in sorted({*_USUAL_FOLDERS, *named}):
        for top in (root / folder).glob("*") if (root / folder).is_dir() else ():
            yield from (file for file in (top, *top.rglob("*")) if file.suffix in _SUFFIXES and file.is_file())
