"""The Python that a repository says it is written for."""

import re
from pathlib import Path

_STATEMENTS = {
    ".python-version": r"^3\.(\d+)",
    "pyproject.toml": r"""^(?:requires-)?python\s*=\s*["'][=>~^\s]*3\.(\d+)""",
    "Dockerfile": r"^FROM\s.*python[:-]?3\.(\d+)",
}


def oldest_python(root: Path) -> tuple[int, int] | None:
    for name, pattern in _STATEMENTS.items():
        file = root / name
        if file.is_file() and (stated := re.search(pattern, file.read_text(errors="replace"), re.MULTILINE)):
            return 3, int(stated[1])
    return None
