"""Tells a package that is not installed here from one of the repository's modules that has lost its name."""

import ast
import re
import sys
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path

from dagtest.load.runtime import Runtime
from dagtest.model.obstacles import Obstacle
from dagtest.repo.airflowignore import walk
from dagtest.repo.python_version import oldest_python
from dagtest.repo.requirements import is_installed, requirement_lines
from dagtest.verdict.exceptions import missing_package
from dagtest.verdict.frames import causes

_DECLARATIONS = ("*requirements*.txt", "requirements/*.txt", "pyproject.toml", "Dockerfile*", "*.lock", "setup.*")
_NEW_SYNTAX = re.compile(r"""^f-string|\bf["']|^\s*(type \w+|except\s*\*|(async )?(def|class) \w+\[)""", re.MULTILINE)


def missing_packages(runtime: Runtime, error: BaseException) -> Obstacle | None:
    """A task may import what only production has. A file that does so is a finding, as its DAGs cannot be checked."""
    for cause in reversed([*causes(error)]):
        if obstacle := missing_package(cause):
            return None if isinstance(cause, ModuleNotFoundError) and _has_moved(runtime, cause) else obstacle
    return None


def newer_python(runtime: Runtime, error: BaseException) -> Obstacle | None:
    """Syntax, or a name of the standard library, that this Python lacks and the repository's may have."""
    owner = getattr(error, "obj", None)
    module = getattr(error, "name", None) if isinstance(error, ImportError) else getattr(owner, "__name__", None)
    is_of_library = str(module).partition(".")[0] in sys.stdlib_module_names
    is_new_syntax = isinstance(error, SyntaxError) and _NEW_SYNTAX.search(f"{error.msg}\n{error.text}")
    if (is_of_library or is_new_syntax) and (wanted := oldest_python(runtime.code.root)) and sys.version_info < wanted:
        version = "Python {}.{}".format(*wanted)
        return Obstacle("missing", f"it is written for {version}", "run dagtest with that Python", version)
    return None


def _has_moved(runtime: Runtime, error: ModuleNotFoundError) -> bool:
    """Another module of the repository has all that is taken from this one, and no requirement would bring it."""
    root, name, frames = runtime.code.root, error.name or "", runtime.code.frames(error)
    if "." in name or not frames or not (taken := set(_taken_from(name, root / frames[-1][0].path))):
        return False
    declared = {file: file.read_text(errors="replace") for glob in _DECLARATIONS for file in root.glob(glob)}
    if any(re.search(re.sub("_", "[-_]", name), text, re.IGNORECASE) for text in declared.values()):
        return False
    lines = [line for file, text in declared.items() if file.suffix == ".txt" for line in requirement_lines(text)]
    has_all_packages = bool(lines) and all(map(is_installed, lines))
    folders = map(runtime.settings.path, runtime.settings.import_roots)
    modules = (folder / path for folder in folders for path in walk(folder, None) if str(path).endswith(".py"))
    return any(
        (has_all_packages or get_close_matches(name, [module.stem])) and taken <= set(_defined_in(module))
        for module in modules
    )


def _taken_from(module: str, file: Path) -> Iterator[str]:
    for node in ast.walk(_tree(file)):
        match node:
            case ast.ImportFrom(module=str(source), names=names) if source.partition(".")[0] == module:
                yield from (alias.name for alias in names)
            case ast.Attribute(value=ast.Name(id=owner), attr=name) if owner == module:
                yield name


def _defined_in(file: Path) -> Iterator[str]:
    for node in _tree(file).body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign):
            yield from (target.id for target in node.targets if isinstance(target, ast.Name))


def _tree(file: Path) -> ast.Module:
    try:
        return ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return ast.Module([], [])  # `check` reports the file.
