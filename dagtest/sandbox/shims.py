"""Stand-ins for programs, which come first on a task's PATH."""

import os
import shlex
import shutil

from dagtest.sandbox.layout import Layout

# Yielding for a moment keeps a polling loop from spinning.
_SLEEP = "exec {real} 0.001"
_INSIDE_ONLY = """\
for word; do
  [ -e "$word" ] || continue
  case "$(realpath -- "$word")/" in
    {folders}) ;;
    *) echo "{name}: cannot change '$word': Permission denied" >&2; exit 1 ;;
  esac
done
exec {real} "$@"
"""
_ATTRIBUTE_PROGRAMS = ("chgrp", "chmod", "chown", "touch")


def shorten_sleep(layout: Layout) -> None:
    _install(layout, "sleep", _SLEEP)


def guard_attributes(layout: Layout) -> None:
    """Landlock does not cover a file's mode, owner and times."""
    folders = "|".join(f"{shlex.quote(str(folder))}/*" for folder in layout.writable)
    for name in _ATTRIBUTE_PROGRAMS:
        _install(layout, name, _INSIDE_ONLY, folders=folders)


def _install(layout: Layout, name: str, template: str, **fields: str) -> None:
    script = layout.bin / name
    if not script.exists() and (real := shutil.which(name, path=os.defpath)):
        script.write_text("#!/bin/sh\n" + template.format(name=name, real=real, **fields))
        script.chmod(0o755)
