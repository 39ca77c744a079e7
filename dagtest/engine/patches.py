"""Changes to the process that last for one `with` block."""

import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

_ABSENT = object()


class Patches(ExitStack):
    """An exit stack that also undoes attribute changes. It costs a tenth of `mock.patch`, and we patch for each task."""

    def set(self, owner: object, name: str, value: object) -> None:
        old = vars(owner).get(name, _ABSENT)
        setattr(owner, name, value)
        if old is _ABSENT:
            self.callback(delattr, owner, name)
        else:
            self.callback(setattr, owner, name, old)

    def wrap(self, owner: object, name: str, wrapper: Callable[..., Any]) -> None:
        """Send calls of a function or method through `wrapper(original, *args, **kwargs)`."""
        original = getattr(owner, name)

        def call(*args: Any, **kwargs: Any) -> Any:
            return wrapper(original, *args, **kwargs)

        call.__wrapped__ = original  # type: ignore[attr-defined]
        takes_no_instance = isinstance(vars(owner).get(name), classmethod | staticmethod)
        self.set(owner, name, staticmethod(call) if takes_no_instance else call)

    def environ(self, values: Mapping[str, str]) -> None:
        """Set environment variables. On exit, those that other code changed meanwhile are restored too."""
        self.callback(_restore_environ, os.environ.copy())
        os.environ.update(values)


def _restore_environ(saved: dict[str, str]) -> None:
    current = os.environ.copy()
    for name in current.keys() - saved.keys():
        del os.environ[name]
    os.environ.update(saved.items() - current.items())
