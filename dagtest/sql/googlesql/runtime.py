"""The running WebAssembly module: one for each process, started on first use, and safe to fork."""

import atexit
import ctypes
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from typing import Any

from dagtest.sql.googlesql import clock, install, protos
from dagtest.sql.googlesql.errors import Unsupported
from dagtest.sql.googlesql.wasi import Exited, Wasi

INVALID_ARGUMENT, OUT_OF_RANGE = 3, 11
MAX_REGISTERED_CATALOGS = 32

_STATUS = re.compile(r"Code: (\d+), Message: (.*)", re.DOTALL)
_POSITION = re.compile(r" \[at (\d+):(\d+)\]")
_LINE_END = re.compile(r"\r\n?|\n")
_lock = threading.RLock()


class Status(Exception):
    """An error that GoogleSQL returned."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        match = _STATUS.match(text)
        self.code, located = (int(match[1]), match[2]) if match else (0, text)
        self.message = _POSITION.sub("", located)
        self._position = _POSITION.search(located)

    def offset(self, sql: str) -> int | None:
        """The index in `sql` that the error points at. GoogleSQL counts a tab up to the next multiple of 8."""
        if not self._position:
            return None
        line, column = map(int, self._position.groups())
        starts = [0, *(end.end() for end in _LINE_END.finditer(sql))]
        offset, reached = starts[min(line, len(starts)) - 1], 0
        while reached < column - 1 and offset < len(sql):
            reached += 8 - reached % 8 if sql[offset] == "\t" else 1
            offset += 1
        return offset


class _Instance:
    def __init__(self) -> None:
        import wasmtime

        self.engine, module = _load_module()
        self.wasi = Wasi()
        self.catalogs: dict[bytes, int] = {}
        self.store = wasmtime.Store(self.engine)
        self.store.set_epoch_deadline(1)
        linker = wasmtime.Linker(self.engine)
        self.clock = clock.QueryClock(linker, self.store)
        for needed in module.imports:
            if needed.name != clock.FUNCTION:
                function = getattr(self.wasi, needed.name, self.wasi.not_implemented)
                linker.define_func(needed.module, needed.name, needed.type, function)
        main = linker.instantiate(self.store, module)
        self.clock.attach(main)
        self.exports: Any = main.exports(self.store)
        memory: Any = self.exports["memory"]
        self.wasi.base = ctypes.addressof(memory.data_ptr().contents)
        self.run("_initialize")

    def run(self, function: str, *arguments: int) -> int:
        return self.exports[function](self.store, *arguments)

    def exchange(self, method: str, request: bytes) -> bytes:
        # The first four bytes receive the size of the response.
        buffer = self.run("wasm_malloc", len(request) + 4)
        if not buffer:
            raise Exited
        self.wasi.write(buffer + 4, request)
        self.store.set_epoch_deadline(1)
        answer = self.run(f"ZetaSqlLocalService_{method}", buffer + 4, len(request), buffer)
        size = int.from_bytes(self.wasi.read(buffer, 4), "little")
        self.run("wasm_free", buffer)
        if not answer:
            error = self.wasi.read(self.run("wasm_get_last_error"), self.run("wasm_get_last_error_size"))
            raise Status(error.decode(errors="replace"))
        response = self.wasi.read(answer, size)
        self.run("wasm_free", answer)
        return response


@cache
def _load_module() -> tuple[Any, Any]:
    import wasmtime

    engine = install.new_engine(threads=False)
    install.prepare()
    try:
        return engine, wasmtime.Module.deserialize_file(engine, str(install.native_path()))
    except wasmtime.WasmtimeError:
        # The file is damaged, or came with a CI cache from another kind of processor.
        install.native_path().unlink(missing_ok=True)
        install.prepare()
        return engine, wasmtime.Module.deserialize_file(engine, str(install.native_path()))


_instance = cache(_Instance)
# wasmtime's objects print errors if they are left for the interpreter's last sweep.
atexit.register(_load_module.cache_clear)
atexit.register(_instance.cache_clear)


def call(method: str, request: Any, response_type: str | None = None) -> Any:
    """Call a method of GoogleSQL's local service."""
    import wasmtime

    with _lock:
        try:
            response = _instance().exchange(method, request.SerializeToString())
        except Status:
            raise
        except BaseException as error:
            # Whatever stopped the module midway has left its memory in an unknown state.
            _instance.cache_clear()
            if isinstance(error, wasmtime.Trap) and error.trap_code == wasmtime.TrapCode.INTERRUPT:
                raise TimeoutError from None
            if isinstance(error, wasmtime.Trap | wasmtime.WasmtimeError | Exited):
                raise Unsupported(
                    "the SQL engine gave up; the statement may be too large or nested too deeply"
                ) from None
            raise
    return protos.message_class(response_type).FromString(response) if response_type else None


@contextmanager
def registered(catalog: bytes) -> Iterator[int]:
    """Give the id of a serialized catalog. Building one costs five times as much as analysing a statement in it."""
    with _lock:
        known = _instance().catalogs
        if catalog not in known:
            if len(known) >= MAX_REGISTERED_CATALOGS:
                oldest = known.pop(next(iter(known)))
                call("UnregisterCatalog", protos.message("local_service.UnregisterRequest", registered_id=oldest))
            request = protos.message("local_service.RegisterCatalogRequest")
            request.simple_catalog.MergeFromString(catalog)
            known[catalog] = call("RegisterCatalog", request, "local_service.RegisterResponse").registered_id
        known[catalog] = known.pop(catalog)
        yield known[catalog]


@contextmanager
def clocked(now: datetime, seconds: float) -> Iterator[None]:
    """Within this block the module sees the time `now`, and a call that outlasts `seconds` raises TimeoutError."""
    with _lock:
        instance = _instance()
        instance.clock.set(round(now.timestamp() * 1e6) * 1000)
        done = threading.Event()

        def interrupt() -> None:
            if not done.wait(seconds):
                instance.engine.increment_epoch()

        watchdog = threading.Thread(target=interrupt, daemon=True)
        watchdog.start()
        try:
            yield
        finally:
            done.set()
            watchdog.join()
