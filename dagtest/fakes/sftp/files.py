"""The servers' files and folders. A server is kept as a bucket, and a file as an object whose key is its path."""

import posixpath
from pathlib import Path

from dagtest.fakes.objects import Bucket, BucketStore


class Files(BucketStore):
    scheme = folder = "sftp"

    def bucket(self, name: str) -> Bucket:
        """Every server exists, with or without fixtures."""
        return self.find_bucket(name) or self.create_bucket(name, assumed=True)

    def is_file(self, server: str, path: str) -> bool:
        return path in self.bucket(server).blobs

    def is_folder(self, server: str, path: str) -> bool:
        return not path or path in self._folders(server)

    def names_in(self, server: str, folder: str) -> list[str]:
        paths = (*self.bucket(server).blobs, *self._folders(server))
        return sorted(posixpath.basename(path) for path in paths if posixpath.dirname(path) == folder)

    def make_folder(self, server: str, path: str) -> None:
        """Also makes the folders above it: one that nobody supplied is taken to exist in production."""
        self.note_writing(server, f"{path}/")
        while path:
            self._folders(server).add(path)
            path = posixpath.dirname(path)

    def remove_folder(self, server: str, path: str) -> None:
        self._folders(server).remove(path)
        self.bucket(server).deleted.add(path)

    def move(self, server: str, source: str, target: str) -> None:
        if self.is_file(server, source):
            self.write_file(server, target, self.read(server, source).data)
            self.remove(server, source)
            return
        self.make_folder(server, target)
        for name in self.names_in(server, source):
            self.move(server, f"{source}/{name}", f"{target}/{name}")
        self.remove_folder(server, source)

    def write_file(self, server: str, path: str, data: bytes) -> None:
        self.make_folder(server, posixpath.dirname(path))
        self.write(server, path, data, None, {})

    def put(self, uri: str, data: bytes | str | Path) -> None:
        with self.lock:
            super().put(uri, data)
            server, path = self._split(uri)
            self.make_folder(server, posixpath.dirname(path))

    def _folders(self, server: str) -> set[str]:
        """Unlike a prefix, a folder may be empty."""
        attributes = self.bucket(server).attributes
        if "folders" not in attributes:
            top = self._fixtures / server if self._fixtures else None
            found = top.rglob("*") if top and not self.bucket(server).assumed else ()
            attributes["folders"] = {path.relative_to(top or "").as_posix() for path in found if path.is_dir()}
        return attributes["folders"]
