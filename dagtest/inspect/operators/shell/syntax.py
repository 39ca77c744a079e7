"""Has Bash itself parse a script, without running it."""

import re
import shutil
import subprocess
from collections.abc import Callable
from functools import cache, lru_cache

from dagtest.inspect.operators.usage import Usage
from dagtest.model.code import Misuse
from dagtest.model.findings import Location
from dagtest.sandbox.guard import unguarded

# Most commands are words and quoted texts, perhaps in a chain. Those need no process.
_WORD = r"""(?:[\w./:=,@%+*~-]|'[^']*'|"[^"`$\\]*"|\$\w)+"""
_KEYWORD = r"(?:if|then|else|elif|fi|for|while|until|do|done|case|esac|in|select|function|coproc)\b"
_COMMAND = rf"(?!{_KEYWORD}){_WORD}(?:[ \t]+{_WORD})*"
_PLAIN = re.compile(rf"\s*{_COMMAND}(?:[ \t]*(?:&&|\|\|?|;|\n)\s*{_COMMAND})*\s*")
_COMPLAINT = re.compile(r"line (\d+): (?!warning)(.*)")


def check_syntax(use: Usage, script: str, places: Callable[[], list[Location]]) -> None:
    """`places` gives, for each line of the script, the line that the user would edit."""
    if _PLAIN.fullmatch(script):
        return
    if not _bash():
        use.gap("", "the syntax of a shell command is not checked", "install Bash 4 or later", "missing")
    elif complaint := _complaint(script):
        line, message = complaint
        lines = places()
        use.facts.misuses.append(Misuse("script-syntax", lines[min(line, len(lines)) - 1], "", message))


@cache
def _bash() -> str | None:
    """macOS comes with Bash 3, which refuses much of what workers run."""
    bash = shutil.which("bash")
    return bash if bash and not _parse(bash, "a |& b").returncode else None


@lru_cache(maxsize=256)
def _complaint(script: str) -> tuple[int, str] | None:
    done = _parse(str(_bash()), script)
    if not done.returncode:
        return None
    found = _COMPLAINT.search(done.stderr)
    return (int(found[1]), found[2]) if found else (1, done.stderr.strip())


def _parse(bash: str, script: str) -> subprocess.CompletedProcess[str]:
    # A script may turn extglob on, which `-n` would not see.
    with unguarded():
        return subprocess.run(
            [bash, "-n", "-O", "extglob"], input=script, capture_output=True, text=True, errors="replace", env={}
        )
