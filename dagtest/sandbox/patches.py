"""Wrap other libraries' functions without importing those libraries."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, Generic, TypeVar

import wrapt

from dagtest.model.errors import MissingTargetError

State = TypeVar("State")
Wrapper = Callable[..., Any]

registered: dict[str, bool] = {}
"""Every target, and whether it is optional."""
missing: list[str] = []
"""The targets that are gone from the libraries imported so far."""


def require_targets() -> None:
    """Refuse to give a result that a missing patch may have changed. An import hook cannot safely raise this."""
    if gone := [target for target in missing if not registered[target]]:
        raise MissingTargetError(*gone)


class LazyPatches(Generic[State]):
    """Wrappers that act while `state` is set, and pass every call through otherwise.

    They are never taken off again: a `from x import y` or a `mock.patch` made meanwhile would hold on to them anyway.
    """

    def __init__(self, exempt: Callable[[], bool] = lambda: False) -> None:
        self.state: State | None = None
        self._exempt = exempt
        self._pending: list[tuple[str, str, Wrapper]] = []

    def wraps(self, *targets: str, optional: bool = False) -> Callable[[Wrapper], Wrapper]:
        """Register `wrapper(state, original, instance, args, kwargs)` for each `module:dotted.name`.

        A target is `optional` if dagtest gives the same results without it, or if only some versions have it.
        """

        def register(wrapper: Wrapper) -> Wrapper:
            for target in targets:
                registered[target] = optional
                module, _, name = target.partition(":")
                self._pending.append((module, name, wrapper))
            return wrapper

        return register

    def install(self) -> None:
        """Wrap what is imported already, and the rest when it is."""
        while self._pending:
            self._install(*self._pending.pop(0))

    def _install(self, module: str, name: str, wrapper: Wrapper) -> None:
        def dispatch(original: Wrapper, instance: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
            state = self.state
            if state is None or self._exempt():
                return original(*args, **kwargs)
            return wrapper(state, original, instance, args, kwargs)

        def hook(imported: ModuleType) -> None:
            try:
                wrapt.wrap_function_wrapper(imported, name, dispatch)
            except AttributeError:
                # The user's tests may have put a stand-in, which has no file, in a library's place.
                if getattr(imported, "__spec__", None):
                    missing.append(f"{module}:{name}")

        wrapt.register_post_import_hook(hook, module)
