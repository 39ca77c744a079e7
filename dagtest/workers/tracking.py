"""Recording what a job reads, looks for and lists."""

import os
import pathlib
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.machinery import SourceFileLoader
from types import FrameType
from typing import Any

from wrapt import FunctionWrapper

from dagtest.workers.inputs import ROOT, is_file, state_of, variable_state

# Not all of /usr or of Python's prefix: container images keep the user's code in /usr/src and /usr/local.
_SYSTEM = ("/dev", "/proc", "/sys", "/bin", "/lib", "/usr/bin", "/usr/lib", "/usr/share")
_PYTHON = (f"{sys.base_prefix}/lib", f"{sys.prefix}/lib", f"{sys.prefix}/bin")
_INSTALLED_OR_COMPILED = re.compile(r"(^|/)(site-packages|dist-packages|__pycache__)(/|$)")
_PATH_EVENTS = {"open": "file", "os.listdir": "list", "os.scandir": "list", "sqlite3.connect": "file"}
_PROGRAM_EVENTS = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.fork"}
_SCANS_FOR_MODULES = re.compile(r"importlib|pkg_resources")
_EVENTS = frozenset((*_PATH_EVENTS, *_PROGRAM_EVENTS, "os.putenv"))


@dataclass
class Record:
    inputs: dict[str, str] = field(default_factory=dict)
    opened: list[str] = field(default_factory=list)
    """The repository's paths that were opened, with or without success."""
    sources: list[str] = field(default_factory=list)
    """The Python files that were read, libraries' aside."""
    complete: bool = True
    """False once something was read that cannot be seen, as by a program."""
    imports: list[tuple[str, Sequence[str]]] = field(default_factory=list)
    variables_read: set[str] = field(default_factory=set)
    variables_set: set[str] = field(default_factory=set)
    """By the repository's code."""

    @property
    def reads(self) -> list[str]:
        return [path for path in self.opened if is_file(self.inputs[f"file:{path}"])]


class Tracker:
    """Lasts as long as its process, as an audit hook cannot be removed."""

    def __init__(
        self, root: str, views: Sequence[str], ignored: Sequence[str], environ: Mapping[str, str | None]
    ) -> None:
        """`views` are folders that mirror the root; `environ` is the command's, with None for what is hidden."""
        self._root, self._environ = root, environ
        self._checkout = next((f"{top}/" for top in pathlib.Path(root).parents if (top / ".git").exists()), f"{root}/")
        self._compiled = cache(lambda source, path: compile(source, path, "exec", dont_inherit=True))
        not_ours = (*_SYSTEM, *_PYTHON, str(pathlib.Path(__file__).parents[1]), *ignored)
        owners = dict.fromkeys(not_ours, False) | dict.fromkeys((root, *views), True)
        self._owners = {f"{folder.rstrip('/')}/": is_repo for folder, is_repo in owners.items()}
        self._owner = re.compile("|".join(map(re.escape, sorted(self._owners, key=len, reverse=True)))).match
        self._subject_of_code = cache(self._subject)
        self._record: Record | None = None
        sys.addaudithook(self._audit)
        sys.meta_path.insert(0, self)
        # These raise no audit event. Python 3.10's pathlib keeps a reference of its own.
        accessor = [(vars(pathlib)["_NormalAccessor"], "stat")] if sys.version_info < (3, 11) else []
        for owner, name in [(os, "stat"), (os, "lstat"), (os, "access"), (os, "readlink"), *accessor]:
            wrapper = FunctionWrapper(getattr(owner, name), self._look)
            setattr(owner, name, wrapper if owner is os else staticmethod(wrapper))
        SourceFileLoader.get_code = self._from_source(SourceFileLoader.get_code)  # type: ignore[method-assign,assignment]
        type(os.environ).__getitem__ = self._watch_environ(type(os.environ).__getitem__)  # type: ignore[method-assign]

    @contextmanager
    def recording(self, record: Record) -> Iterator[None]:
        self._record, known = record, len(record.imports)
        try:
            yield
        finally:
            self._record = None
        for name, folders in record.imports[known:]:
            self._note_search(record, name, folders)

    def note(self, record: Record, name: str) -> None:
        if name not in record.inputs:
            active, self._record = self._record, None
            record.inputs[name] = state_of(name, self._root)
            self._record = active

    def is_library(self, path: str) -> bool:
        return not self._subject(path)

    def is_own_module(self, name: str) -> bool:
        names = getattr(sys.modules.get(name), "__dict__", {})
        places = [names["__file__"]] if names.get("__file__") else getattr(names.get("__path__"), "_path", ())
        return bool(places) and not any(map(self.is_library, places))

    def libraries_imported(self, record: Record) -> list[str]:
        names = dict.fromkeys(name for name, _ in record.imports if sys.modules.get(name))
        return [name for name in names if not self.is_own_module(name)]

    def compile_ahead(self, path: str) -> None:
        file = pathlib.Path(self._root, path)
        # Whoever imports the file reports what is wrong with it.
        with suppress(OSError, SyntaxError, ValueError, RecursionError):
            self._compiled(file.read_bytes(), str(file))

    def _note_search(self, record: Record, module: str, folders: Sequence[str]) -> None:
        """Unless a library has the module, a file that appears in one of these folders would change the import."""
        file = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")
        if module in sys.builtin_module_names or (file and not self._subject(file)):
            return
        for folder in folders:
            stem = f"{folder}/{module.rpartition('.')[2]}"
            self._note(record, "file", f"{stem}.py")
            if self._note(record, "file", stem) and pathlib.Path(stem).is_dir():
                self._note(record, "file", f"{stem}/__init__.py")

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> None:
        if self._record:
            self._record.imports.append((name, list(path or sys.path)))

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS or not (record := self._record):
            return
        if event in _PROGRAM_EVENTS:
            record.complete &= not self._called_by_repo(sys._getframe(1), depth=200)
        elif event == "os.putenv":
            if self._called_by_repo(sys._getframe(1), depth=4):
                record.variables_set.add(os.fsdecode(arguments[0]))
        elif event == "open" or not _SCANS_FOR_MODULES.search(sys._getframe(1).f_code.co_filename):
            subject = self._note(record, _PATH_EVENTS[event], "." if arguments[0] is None else arguments[0])
            if event == "open" and subject and not subject.startswith("/") and subject not in record.opened:
                record.opened.append(subject)
            is_source = event == "open" and subject and subject.endswith(".py") and subject not in record.sources
            if is_source and is_file(record.inputs[f"file:{subject}"]):
                record.sources.append(str(subject))

    def _look(self, function: Callable[..., Any], _: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if self._record and args:
            self._note(self._record, "file", args[0])
        return function(*args, **kwargs)

    def _from_source(self, get_code: Callable[[Any, str], Any]) -> Callable[[Any, str], Any]:
        """Cached bytecode would hide the read, and goes by size and whole seconds, so that it can miss an edit."""

        def code_of(loader: Any, name: str) -> Any:
            is_ours = self._subject(loader.path)
            return self._compiled(loader.get_data(loader.path), loader.path) if is_ours else get_code(loader, name)

        return code_of

    def _watch_environ(self, get: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        def getitem(environ: Any, key: Any) -> Any:
            if self._record and isinstance(key, str | bytes):
                self._record.variables_read.add(name := os.fsdecode(key))
                is_hidden = self._environ.get(name, "") is None
                if not is_hidden and self._called_by_repo(sys._getframe(1), depth=3):
                    self._record.inputs[f"env:{name}"] = variable_state(self._environ.get(name))
            return get(environ, key)

        return getitem

    def _note(self, record: Record, kind: str, path: object) -> str | None:
        subject = self._subject(os.fsdecode(path)) if isinstance(path, str | bytes | os.PathLike) else None
        if subject:
            self.note(record, f"{kind}:{subject}")
            if subject.startswith(self._checkout):
                # A copy of the checkout has its own such file.
                self.note(record, ROOT)
        return subject

    def _subject(self, path: str) -> str | None:
        """The path as an input names it; None for what the installed versions already stand for."""
        if path.startswith("<"):
            return None
        path = os.path.abspath(path)  # noqa: PTH100
        if owner := self._owner(f"{path}/"):
            subject = (path[owner.end() :] or ".") if self._owners[owner[0]] else None
        else:
            is_above_root = self._root.startswith(f"{path.rstrip('/')}/")
            subject = None if is_above_root else path
        return None if subject is None or _INSTALLED_OR_COMPILED.search(subject) else subject

    def _called_by_repo(self, frame: FrameType | None, depth: int) -> bool:
        """A library that is being imported acts for itself, whoever imports it."""
        while frame and (depth := depth - 1) >= 0:
            if self._subject_of_code(frame.f_code.co_filename):
                return True
            frame = None if frame.f_code.co_name == "<module>" else frame.f_back
        return False
