"""Finding the WebAssembly build of GoogleSQL, and compiling it to native code once for each user."""

import hashlib
import os
import platform
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from dagtest.model.errors import MissingExtraError, UsageError
from dagtest.repo.cachedir import user_cache_dir

if TYPE_CHECKING:
    import wasmtime

_ENGINE_SETTINGS = {"shared_memory": True, "epoch_interruption": True}
_STACK_BYTES = 1536 * 1024
_SOURCES = ("dagtest_zetasql", "zetasql")
"""The copy that our wheel carries (see hatch_build.py), or the original for a source tree that was never built."""


def available() -> bool:
    """Whether the analyser is installed. Imports none of it."""
    try:
        return all(map(find_spec, ("wasmtime", "tzdata", "google.protobuf"))) and any(map(find_spec, _SOURCES))
    except ModuleNotFoundError:
        return False


def googlesql_folder() -> Path:
    """The folder of the WebAssembly module and the message descriptors."""
    return package_folder(*_SOURCES) / "wasi"


def package_folder(*names: str) -> Path:
    """Locate the first of these packages without importing it: zetasql refuses to load on protobuf 4 and 5."""
    for spec in map(find_spec, names):
        if spec and spec.submodule_search_locations:
            return Path(next(iter(spec.submodule_search_locations)))
    raise MissingExtraError("BigQuery's SQL engine", "bigquery")


def new_engine(threads: bool) -> "wasmtime.Engine":
    import wasmtime

    config = wasmtime.Config()
    config.max_wasm_stack, config.parallel_compilation = _STACK_BYTES, threads
    for name, value in _ENGINE_SETTINGS.items():
        setattr(config, name, value)
    return wasmtime.Engine(config)


@cache
def native_path() -> Path:
    """Where the compiled module is kept. Its name changes with everything that the machine code depends on."""
    compilers = sorted(package_folder("wasmtime").glob("*/*wasmtime.*"))
    sizes = [path.stat().st_size for path in (_module_path(), *compilers)]
    key = repr((sizes, _ENGINE_SETTINGS, sys.platform, platform.machine()))
    return user_cache_dir() / f"googlesql-{hashlib.sha256(key.encode()).hexdigest()[:16]}.cwasm"


def prepared() -> bool:
    return native_path().is_file()


def prepare(progress: Callable[[str], None] | None = None) -> None:
    """Compile the module unless that has been done. `progress` hears one sentence before a wait."""
    if prepared():
        return
    from filelock import FileLock

    if progress:
        progress("Compiling BigQuery's SQL engine. This happens once, and takes about 15 seconds.")
    target = native_path()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            if not prepared():
                # The compiler takes 1 GB and leaves threads behind, which a process that forks cannot have.
                program = f"import sys, {__name__} as install; install.compile_to(sys.argv[1])"
                command = [sys.executable, "-c", program, str(target)]
                subprocess.run(command, cwd=target.parent, check=True, capture_output=True, text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        cause = (getattr(error, "stderr", "") or str(error)).strip().splitlines()[-1]
        raise UsageError(f"cannot compile BigQuery's SQL engine into {target.parent}: {cause}") from None


def compile_to(target: str) -> None:
    import wasmtime

    partial = Path(target).with_suffix(".partial")
    with partial.open("wb") as file:
        file.write(wasmtime.Module.from_file(new_engine(threads=True), _module_path()).serialize())
        file.flush()
        os.fsync(file.fileno())
    partial.replace(target)


def _module_path() -> Path:
    return googlesql_folder() / "zetasql.wasm"
