"""Reading and changing the user's text files."""

from codecs import BOM_UTF8
from pathlib import Path

from dagtest.model.errors import InputError

MAX_TEXT_BYTES = 4 * 2**20


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """Read UTF-8, with or without a byte-order mark, with any line ends."""
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(path, None, f"the file is larger than the limit of {max_bytes / 2**20:g} MiB")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(path, line, "the file is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(path, None, f"cannot read the file: {error.strerror}") from None


def rewrite_text(path: Path, text: str) -> None:
    """Replace a file's text, keeping its line ends and its byte-order mark."""
    from dagtest.repo.writing import write_file

    old = path.read_bytes()
    with_ends = text.replace("\n", "\r\n") if b"\r\n" in old else text
    write_file(path, with_ends.encode("utf-8-sig" if old.startswith(BOM_UTF8) else "utf-8"))
