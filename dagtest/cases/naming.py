"""Which files hold cases, and which DAG file they lie beside."""

import re
from pathlib import Path

SUFFIXES = (".test.yml", ".test.yaml")
_OUR_KEYS = re.compile(rb"^(?:\xef\xbb\xbf)?tests:|\b(?:given|expect)[\"']?:", re.MULTILINE | re.IGNORECASE)
_SNIFFED_BYTES = 2**16


def is_case_file(path: Path, is_named: bool) -> bool:
    """`docker-compose.test.yml` and the `settings.test.yml` of a test environment are not."""
    if not path.name.lower().endswith(SUFFIXES):
        return False
    with path.open("rb") as file:
        # Without NULs UTF-16 matches too, so that it gets an error instead of being passed over.
        start = file.read(_SNIFFED_BYTES).replace(b"\0", b"")
    return is_named or bool(dag_file_beside(path) or _OUR_KEYS.search(start))


def dag_file_beside(path: Path) -> Path | None:
    stem = path.name.rsplit(".", 2)[0]
    return next((file for end in (".dag.py", ".py") if (file := path.with_name(stem + end)).is_file()), None)
