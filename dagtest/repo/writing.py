"""The one way to write a user's file: it holds either all of its old content or all of the new."""

import errno
import os
import shutil
from contextlib import suppress
from pathlib import Path

from dagtest.model.errors import InputError


def write_file(path: Path, content: str | bytes, *, executable: bool = False) -> None:
    """Create or replace a file, and any missing folder. An existing file keeps its mode, owner and links."""
    data = content.encode() if isinstance(content, str) else content
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".dagtest-{os.urandom(6).hex()}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(
            os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o777 if executable else 0o666), "wb"
        ) as file:
            if target.exists():
                _copy_permissions(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists() and target.stat().st_nlink > 1:
            # A rename would part the file from its hard links. The draft has shown that there is room.
            draft.unlink()
            with target.open("r+b") as linked:
                linked.write(data)
                linked.truncate()
        else:
            draft.replace(target)
    except OSError as error:
        raise InputError(path, None, f"cannot write the file: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _copy_permissions(target: Path, draft: Path) -> None:
    if not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    status = target.stat()
    with suppress(PermissionError):  # Only root may give a file away.
        os.chown(draft, status.st_uid, status.st_gid)
    shutil.copymode(target, draft)
