"""Answers SFTP's requests. paramiko decodes them, and takes a status code in place of any result."""

from __future__ import annotations

import os
import posixpath
import stat
from collections.abc import Callable
from datetime import datetime, timezone
from functools import wraps
from io import BytesIO
from typing import Any, Literal

from paramiko import SFTPAttributes, SFTPHandle, SFTPServerInterface
from paramiko.sftp import SFTP_FAILURE, SFTP_NO_SUCH_FILE, SFTP_OK, SFTP_OP_UNSUPPORTED, SFTP_PERMISSION_DENIED

from dagtest.fakes.faults import note_fault
from dagtest.fakes.objects import NotFoundError
from dagtest.fakes.sftp.files import Files
from dagtest.model.obstacles import Obstacle
from dagtest.sandbox.guard import unguarded


def _request(action: Literal["GET", "PUT"] | None) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Requests come in paramiko's threads, which would swallow an error of ours.

    `action` tells a read from a write, for the failures that a test or a probe has planned. None is never failed.
    """

    def decorate(method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def answer(self: SftpSession | _OpenFile, *arguments: Any) -> Any:
            with unguarded(), self.files.lock:
                if action and self.files.next_failure(action):
                    return SFTP_PERMISSION_DENIED
                try:
                    return method(self, *arguments)
                except NotFoundError:
                    return SFTP_NO_SUCH_FILE
                except Exception as error:
                    note_fault(self.files.stage, "SFTP", error)
                    return SFTP_FAILURE

        return answer

    return decorate


class SftpSession(SFTPServerInterface):
    def __init__(self, login: Any, files: Files) -> None:
        super().__init__(login)
        self.files, self.name = files, login.username

    @_request("GET")
    def list_folder(self, path: str) -> list[SFTPAttributes] | int:
        folder = self._key(path)
        if not stat.S_ISDIR(self.attributes(folder).st_mode or 0):
            return SFTP_NO_SUCH_FILE
        names = self.files.names_in(self.name, folder)
        if not (names or folder):
            self.files.note_missing(self.name, "*")
        return [self.attributes(posixpath.join(folder, name)) for name in names]

    @_request(None)
    def stat(self, path: str) -> SFTPAttributes:
        return self.attributes(self._key(path))

    lstat = stat

    @_request(None)
    def open(self, path: str, flags: int, _attributes: SFTPAttributes) -> SFTPHandle | int:
        key, files = self._key(path), self.files
        if files.next_failure("PUT" if flags & (os.O_WRONLY | os.O_RDWR) else "GET"):
            return SFTP_PERMISSION_DENIED
        exists = files.is_file(self.name, key)
        if files.is_folder(self.name, key) or (exists and flags & os.O_EXCL):
            return SFTP_FAILURE
        if flags & os.O_TRUNC or (flags & os.O_CREAT and not exists):
            files.write_file(self.name, key, b"")
        look_up = files.blob if flags & os.O_WRONLY or flags & os.O_TRUNC else files.read
        return _OpenFile(self, key, flags, look_up(self.name, key).data)

    @_request("PUT")
    def remove(self, path: str) -> int:
        if self.files.is_folder(self.name, self._key(path)):
            return SFTP_FAILURE
        self.files.remove(self.name, self._key(path))
        return SFTP_OK

    @_request("PUT")
    def rename(self, old: str, new: str) -> int:
        """Unlike the POSIX extension, the protocol's own rename does not overwrite."""
        return SFTP_FAILURE if self.files.is_file(self.name, self._key(new)) else self._move(old, new)

    @_request("PUT")
    def posix_rename(self, old: str, new: str) -> int:
        return self._move(old, new)

    @_request("PUT")
    def mkdir(self, path: str, _attributes: SFTPAttributes) -> int:
        key = self._key(path)
        if self.files.is_folder(self.name, key) or self.files.is_file(self.name, key):
            return SFTP_FAILURE
        self.files.make_folder(self.name, key)
        return SFTP_OK

    @_request("PUT")
    def rmdir(self, path: str) -> int:
        key = self._key(path)
        if not stat.S_ISDIR(self.attributes(key).st_mode or 0) or not key or self.files.names_in(self.name, key):
            return SFTP_FAILURE
        self.files.remove_folder(self.name, key)
        return SFTP_OK

    @_request(None)
    def chattr(self, path: str, attributes: SFTPAttributes) -> int:
        """Owners and permissions are accepted, and not kept."""
        key = self._key(path)
        self.attributes(key)
        if self.files.is_file(self.name, key):
            if (size := attributes.st_size) is not None:
                self.files.write_file(self.name, key, self.files.blob(self.name, key).data[:size].ljust(size, b"\0"))
            if attributes.st_mtime is not None:
                self.files.blob(self.name, key).created = datetime.fromtimestamp(attributes.st_mtime, timezone.utc)
        return SFTP_OK

    def symlink(self, *_: str) -> int:
        self.files.stage.gap(Obstacle("unsupported", "the fake SFTP server has no symbolic links"))
        return SFTP_OP_UNSUPPORTED

    readlink = symlink

    def attributes(self, key: str) -> SFTPAttributes:
        found = SFTPAttributes()
        found.filename, found.st_uid, found.st_gid = posixpath.basename(key), 0, 0
        if self.files.is_folder(self.name, key):
            found.st_mode, found.st_size, changed = stat.S_IFDIR | 0o755, 0, self.files.bucket(self.name).created
        else:
            blob = self.files.blob(self.name, key)
            found.st_mode, found.st_size, changed = stat.S_IFREG | 0o644, blob.size, blob.created
        found.st_atime = found.st_mtime = int(changed.timestamp())
        return found

    def _move(self, old: str, new: str) -> int:
        source, target = self._key(old), self._key(new)
        self.attributes(source)
        if source == target:
            return SFTP_OK
        if not source or target.startswith(f"{source}/") or self.files.is_folder(self.name, target):
            return SFTP_FAILURE
        self.files.move(self.name, source, target)
        return SFTP_OK

    def _key(self, path: str) -> str:
        """The home folder is the root."""
        return posixpath.normpath(f"/{path}").lstrip("/")


class _OpenFile(SFTPHandle):
    """What is written is stored when the file is closed."""

    def __init__(self, session: SftpSession, key: str, flags: int, data: bytes) -> None:
        super().__init__(flags)
        self.files, self._session, self._key = session.files, session, key
        self._appends, self._is_changed = bool(flags & os.O_APPEND), False
        self._content = BytesIO(data)

    def read(self, offset: int, length: int) -> bytes:
        self._content.seek(offset)
        return self._content.read(length)

    @_request(None)
    def write(self, offset: int, data: bytes) -> int:
        position = self._content.seek(0, os.SEEK_END) if self._appends else self._content.seek(offset)
        self.files.check_size(position + len(data))
        self._content.write(data)
        self._is_changed = True
        return SFTP_OK

    @_request(None)
    def stat(self) -> SFTPAttributes:
        found = self._session.attributes(self._key)
        found.st_size = self._content.seek(0, os.SEEK_END)
        return found

    def chattr(self, attributes: SFTPAttributes) -> int:
        if attributes.st_size is not None:
            self._content.truncate(attributes.st_size)
            self._is_changed = True
        return SFTP_OK

    @_request(None)
    def close(self) -> None:
        if self._is_changed:
            self._is_changed = False
            self.files.write_file(self._session.name, self._key, self._content.getvalue())
