"""Changes to the process that last for one `with` block."""

import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from inspect import unwrap
from types import BuiltinFunctionType, ModuleType
from typing import Any

from wrapt import CallableObjectProxy

from dagtest.model.errors import MissingTargetError

_ABSENT = object()


class Patches(ExitStack):
    """An exit stack that also undoes attribute changes. We patch for each task, and `mock.patch` is too slow."""

    def set(self, owner: object, name: str, value: object) -> None:
        """Replace an attribute. If the owner has none of that name, nothing would read ours, so that is an error."""
        _require(owner, name)
        self.add(owner, name, value)

    def add(self, owner: object, name: str, value: object) -> None:
        """Set an attribute that may be new."""
        self.callback(_restore, owner, name, vars(owner).get(name, _ABSENT))
        setattr(owner, name, value)

    def wrap(self, owner: object, name: str, wrapper: Callable[..., Any]) -> None:
        """Send calls of a function or method through `wrapper(original, *args, **kwargs)`."""
        _require(owner, name)
        old, original, active = vars(owner).get(name, _ABSENT), getattr(owner, name), True

        def call(*args: Any, **kwargs: Any) -> Any:
            return wrapper(original, *args, **kwargs) if active else original(*args, **kwargs)

        def undo() -> None:
            nonlocal active
            active = False
            # The sandbox and the fakes wrap for good, and may have done so on top of this.
            if vars(owner).get(name) is new:
                _restore(owner, name, old)

        call.__wrapped__ = original  # type: ignore[attr-defined]
        new: object = call
        if isinstance(old, classmethod | staticmethod):
            new = staticmethod(call)
        elif isinstance(original, BuiltinFunctionType):
            new = _Builtin(original, call)
        setattr(owner, name, new)
        self.callback(undo)

    def environ(self, values: Mapping[str, str]) -> None:
        """Set environment variables. On exit, those that other code changed meanwhile are restored too."""
        self.callback(_restore_environ, raw_environ())
        os.environ.update(values)


def declares(owner: object, name: str) -> bool:
    """Whether an object has an attribute. A module may only annotate it, and a class may set it in `__init__`."""
    if hasattr(owner, name):
        return True
    for scope in owner.__mro__ if isinstance(owner, type) else [owner]:
        init = getattr(scope, "__init__", None)
        code = getattr(unwrap(init), "__code__", None) if init else None
        if name in getattr(scope, "__annotations__", ()) or (code and name in code.co_names):
            return True
    return False


def _require(owner: object, name: str) -> None:
    if not declares(owner, name):
        kind = owner if isinstance(owner, type) else type(owner)
        place = owner.__name__ if isinstance(owner, ModuleType) else f"{kind.__module__}.{kind.__name__}"
        raise MissingTargetError(f"{place}.{name}")


def raw_environ() -> dict[bytes, bytes]:
    """A copy of the environment. `os.environ.copy()` decodes each entry, at a hundred times the cost."""
    return dict(vars(os.environb)["_data"])


class _Builtin(CallableObjectProxy):  # type: ignore[type-arg]
    """Still equals the built-in function, as `os.supports_fd` needs, and like it never binds as a method."""

    def __init__(self, function: Callable[..., Any], call: Callable[..., Any]) -> None:
        super().__init__(function)
        self._self_call = call

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._self_call(*args, **kwargs)


def _restore(owner: object, name: str, old: object) -> None:
    if old is _ABSENT:
        delattr(owner, name)
    else:
        setattr(owner, name, old)


def _restore_environ(saved: dict[bytes, bytes]) -> None:
    current = raw_environ()
    for name in current.keys() - saved.keys():
        del os.environb[name]
    os.environb.update(saved.items() - current.items())


def do_nothing(*_: object, **__: object) -> None:
    pass
