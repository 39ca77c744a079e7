"""SFTP servers, one for each Airflow connection, on paramiko's SSH server."""

from __future__ import annotations

import socket
from typing import TYPE_CHECKING

from dagtest.fakes.sftp.files import Files
from dagtest.fakes.sftp.ssh import serve_ssh

if TYPE_CHECKING:
    from dagtest.fakes.hub import Fakes


class Sftp(Files):
    def serve(self, connection: socket.socket) -> None:
        serve_ssh(connection, self)


def start(fakes: Fakes) -> Sftp:
    return Sftp(fakes.fixtures, fakes.stage)
