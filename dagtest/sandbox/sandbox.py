"""The sandbox of one process."""

import os
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

from dagtest.sandbox import checks, guard, kernel, namespaces, redirect, shims  # noqa: F401 (checks registers itself)
from dagtest.sandbox.environment import allow_listed
from dagtest.sandbox.layout import Layout
from dagtest.sandbox.threads import call_in_thread
from dagtest.sandbox.workdir import empty, restore_view

Result = TypeVar("Result")


class Sandbox:
    """Build it while the user's real environment is in place, so that it learns where the credentials are."""

    def __init__(self, scratch: Path, root: Path, writable: Iterable[Path] = ()) -> None:
        self._layout = Layout(scratch, root, writable)
        self._environment = allow_listed(os.environ, self._layout)
        self._protections = kernel.protections(with_namespaces=False)
        self._ports: Collection[int] = ()
        self._confined = False
        self.workdir, self.home = self._layout.workdir, self._layout.home
        shims.shorten_sleep(self._layout)
        self.clear()

    def environment(self) -> dict[str, str]:
        return dict(self._environment)

    def is_in_private_tmp(self, path: str) -> bool:
        """What lies beside a checkout that is itself under /tmp is not."""
        return self._layout.in_private_tmp(path) is not None

    def set_aliases(self, unalias: Callable[[str], str]) -> None:
        """Have the C libraries that the guard knows follow paths that lead elsewhere in Python."""
        self._layout.unalias = unalias

    def isolate(self) -> None:
        """Enter namespaces where the system allows it. The process must not have started a thread."""
        self._protections = kernel.protections()
        if self._protections.namespaces:
            namespaces.enter(self._layout)

    def confine(self, ports: Collection[int]) -> None:
        """Restrict the calling thread and its descendants to the scratch area and these loopback ports, for good."""
        kernel.confine(self._protections, self._layout, ports, signals=True)
        self._ports, self._confined = ports, True

    def call(self, function: Callable[[], Result], ports: Collection[int]) -> Result:
        """Run a function in a confined thread, which leaves the caller free."""

        def confined() -> Result:
            # A fake may have to stop a process that it started from an earlier call's thread.
            kernel.confine(self._protections, self._layout, ports, signals=False)
            return function()

        outer, self._ports, self._confined = self._confined, ports, True
        try:
            return call_in_thread(confined)
        finally:
            self._confined = outer

    @contextmanager
    def watch(self, ports: Collection[int] = ()) -> Iterator[list[str]]:
        """Guard all of the process's Python code, and list what was blocked, as sentences that start with "it".

        Connections are allowed to `ports`, and to those that `confine` or `call` was given.
        """
        active = self._protections if self._confined else kernel.Protections()
        with ExitStack() as stack:
            if not active.namespaces:
                stack.enter_context(redirect.private_tmp(self._layout))
            yield stack.enter_context(guard.watching(guard.Watch(self._layout, active, {*self._ports, *ports})))

    @contextmanager
    def entered(self, variables: Mapping[str, str]) -> Iterator[None]:
        """Use the sandbox's environment, with these additions, and its working directory for a while."""
        environ, folder, temporary = dict(os.environ), Path.cwd(), tempfile.tempdir
        _replace_environ(self._environment | dict(variables))
        os.chdir(self.workdir)
        tempfile.tempdir = str(self._layout.tmp)
        try:
            yield
        finally:
            tempfile.tempdir = temporary
            os.chdir(folder)
            _replace_environ(environ)

    def clear(self) -> None:
        """Remove what tasks have written to /tmp, HOME and the working directory."""
        layout = self._layout
        with guard.unguarded():
            empty(layout.tmp, keep=layout.kept_in_tmp)
            empty(layout.home)
            restore_view(layout)


def _replace_environ(variables: Mapping[str, str]) -> None:
    os.environ.clear()
    os.environ.update(variables)
