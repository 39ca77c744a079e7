"""What the operating system can enforce here."""

import os
import sys
from collections.abc import Collection
from typing import NamedTuple

from dagtest.sandbox import landlock, namespaces, seccomp, shims
from dagtest.sandbox.layout import DEVICES, TMP, Layout

DISABLE_VARIABLE = "DAGTEST_DISABLE_PROTECTIONS"


class Protections(NamedTuple):
    """The kernel's layers. The Python-level guard is always on."""

    namespaces: bool = False
    landlock: int = 0
    """Its version, or 0."""
    seccomp: bool = False

    @property
    def limits_ports(self) -> bool:
        return not self.namespaces and self.landlock >= landlock.NETWORK_ABI

    @property
    def confines_subprocesses(self) -> bool:
        return self.namespaces or (self.limits_ports and self.seccomp)

    def describe(self) -> list[tuple[str, bool, str]]:
        """Each protection's name, whether it is active, and what it does."""
        return [
            ("namespaces", self.namespaces, "no network, read-only files and a private /tmp, on the command line"),
            ("Landlock", bool(self.landlock), "no writes outside the scratch area, no reading of credentials"),
            ("TCP rules", self.landlock >= landlock.NETWORK_ABI, "C drivers and subprocesses reach only the fakes"),
            ("seccomp", self.seccomp, "no UDP, DNS or Unix sockets"),
            ("Python guard", True, "stops and names what Python code tries"),
            ("subprocesses", self.confines_subprocesses, "tasks may start programs only where those are confined"),
        ]


def protections(*, with_namespaces: bool = True) -> Protections:
    """What this system offers, less the layers named in DAGTEST_DISABLE_PROTECTIONS."""
    if sys.platform != "linux":
        return Protections()
    disabled = os.environ.get(DISABLE_VARIABLE, "")
    return Protections(
        namespaces=with_namespaces and "namespaces" not in disabled and namespaces.available(),
        landlock=landlock.abi() if "landlock" not in disabled and landlock.abi() >= landlock.FILES_ABI else 0,
        seccomp="seccomp" not in disabled and seccomp.available(),
    )


def confine(active: Protections, layout: Layout, ports: Collection[int], *, signals: bool) -> None:
    """Restrict the calling thread and its descendants, for good; with `signals`, they can signal only each other."""
    if active.landlock and not active.namespaces:
        shims.guard_attributes(layout)
    if active.landlock:
        writable = [*layout.writable, *DEVICES, *([TMP] if active.namespaces else [])]
        landlock.restrict(writable, layout.hidden, ports if active.limits_ports else None, signals=signals)
    if active.seccomp:
        seccomp.restrict(allow_udp=active.namespaces)
