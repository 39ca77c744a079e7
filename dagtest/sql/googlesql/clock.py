"""The module's clock, which stands still during a call.

The evaluator asks the time for every row that it reads, and answering from Python took a fifth of a query's time.
So the clock is in WebAssembly too. It writes to the memory of the module that imports it, and a table breaks that
cycle: the first module below calls through it, and the second fills it once the memory exists.
"""

from typing import Any

FUNCTION = "clock_time_get"

_CALLER = """(module
  (table (export "table") 1 funcref)
  (func (export "clock_time_get") (param i32 i64 i32) (result i32)
    (call_indirect (param i32 i64 i32) (result i32) (local.get 0) (local.get 1) (local.get 2) (i32.const 0))))"""
_WRITER = """(module
  (import "main" "memory" (memory 1 65536 shared))
  (import "wasi_snapshot_preview1" "table" (table 1 funcref))
  (global $now (export "now") (mut i64) (i64.const 0))
  (func $write (param i32 i64 i32) (result i32) (i64.store (local.get 2) (global.get $now)) (i32.const 0))
  (elem (i32.const 0) $write))"""


class QueryClock:
    def __init__(self, linker: Any, store: Any) -> None:
        self._linker, self._store = linker, store
        linker.define_instance(store, "wasi_snapshot_preview1", self._instantiate(_CALLER))

    def attach(self, main: Any) -> None:
        self._linker.define_instance(self._store, "main", main)
        self._now = self._instantiate(_WRITER).exports(self._store)["now"]

    def set(self, nanoseconds: int) -> None:
        self._now.set_value(self._store, nanoseconds)

    def _instantiate(self, text: str) -> Any:
        import wasmtime

        return self._linker.instantiate(self._store, wasmtime.Module(self._linker.engine, text))
