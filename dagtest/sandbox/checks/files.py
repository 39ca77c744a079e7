"""Reads of credentials, and changes outside the scratch area, made from Python."""

import os
import sys
from pathlib import Path
from typing import Any

from dagtest.sandbox.guard import BlockedError, Watch, audits, patches, unguarded
from dagtest.sandbox.layout import within
from dagtest.sandbox.workdir import detach

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_ARROW_MODULES = ("util", "lib", "_fs", "fs", "dataset", "parquet.core")
_CODE = (".py", ".pyc")
_OPEN_FILES = (Path("/dev/stdout"), Path("/dev/stderr"), Path("/dev/fd"), Path("/proc/self/fd"))


@audits("open")
def _open(watch: Watch, path: Any, _mode: str | None, flags: int) -> None:
    if isinstance(path, int):
        return
    name = os.fsdecode(path)
    if flags & _WRITING:
        if not within(name, _OPEN_FILES):
            _change(watch, "writes to", name)
    elif not name.endswith(_CODE) and watch.layout.is_hidden(os.path.realpath(name)) and not _is_stale_path(name):
        raise watch.block(f"it reads your credentials in {name}")


def _is_stale_path(name: str) -> bool:
    """Airflow puts folders of its home on `sys.path`, and a search for packages opens each in case it is a zip file."""
    return name in sys.path and not os.path.isfile(name)  # noqa: PTH113


@audits("sqlite3.connect")
def _open_database(watch: Watch, path: Any) -> None:
    """SQLite opens its file in C, and for writing even if it only reads."""
    name = os.fsdecode(path)
    if name and not name.startswith((":memory:", "file:")):
        detach(watch.layout, Path(name).absolute())
        if not watch.protections.confines_subprocesses:
            _change(watch, "writes to", name)


@patches.wraps("pyarrow.lib:encode_file_path", *(f"pyarrow.{module}:_stringify_path" for module in _ARROW_MODULES))
def _arrow_path(watch: Watch, original: Any, _instance: None, args: Any, _kwargs: Any) -> Any:
    """pyarrow, and so pandas' Parquet support, opens files in C."""
    if not isinstance(args[0], str | os.PathLike):
        return original(*args)
    with unguarded():
        path = watch.layout.unalias(os.fsdecode(args[0]))
        detach(watch.layout, Path(path).absolute().parent)
    return original(path if watch.protections.namespaces else watch.layout.in_private_tmp(path) or path)


@audits("os.mkdir")
def _make_folder(watch: Watch, path: Any, _mode: int, folder: int | None) -> None:
    if not os.path.lexists(path):
        _change(watch, "creates", path, folder)


@audits("os.remove", "os.rmdir")
def _remove(watch: Watch, path: Any, folder: int | None) -> None:
    _change(watch, "deletes", path, folder, follow=False)


@audits("shutil.rmtree")
def _remove_tree(watch: Watch, path: Any, folder: int | None = None) -> None:
    """This event comes before the path is redirected."""
    _remove(watch, watch.layout.in_private_tmp(os.fsdecode(path)) or path, folder)


@audits("os.rename", "os.link")
def _move(watch: Watch, source: Any, target: Any, source_folder: int | None, target_folder: int | None) -> None:
    _change(watch, "moves or links", source, source_folder, follow=False)
    _change(watch, "writes to", target, target_folder, follow=False)


@audits("os.symlink")
def _link(watch: Watch, _source: Any, target: Any, folder: int | None) -> None:
    _change(watch, "creates", target, folder, follow=False)


@audits("os.chmod", "os.chown", "os.utime")
def _alter_at(watch: Watch, path: Any, *details: Any) -> None:
    _change(watch, "changes", path, details[-1])


@audits("os.truncate", "os.setxattr", "os.removexattr", "os.chflags")
def _alter(watch: Watch, path: Any, *_: Any) -> None:
    _change(watch, "changes", path)


def _change(watch: Watch, verb: str, path: Any, folder: int | None = None, *, follow: bool = True) -> None:
    # A path relative to an open folder comes from `shutil.rmtree`, whose top has been checked.
    if isinstance(path, int) or folder not in (None, -1):
        return
    layout, name = watch.layout, os.fsdecode(path)
    absolute = Path(os.path.normpath(Path(name).absolute()))
    detach(layout, absolute)
    real = os.path.realpath(absolute) if follow else str(Path(os.path.realpath(absolute.parent), absolute.name))
    if layout.is_writable(real) or (watch.protections.namespaces and layout.in_private_tmp(real)):
        return
    sentence = f"it {verb} {name}, outside the scratch area"
    # Python writes bytecode of its own accord, and does without.
    raise BlockedError(sentence) if "__pycache__" in name or ".pyc" in name else watch.block(sentence)
