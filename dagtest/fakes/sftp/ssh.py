"""The SSH side: any password or key is accepted, the login names the server, and nothing but SFTP is served."""

import logging
import socket
from functools import cache
from typing import Any

import paramiko
from paramiko.common import AUTH_SUCCESSFUL, OPEN_FAILED_ADMINISTRATIVELY_PROHIBITED, OPEN_SUCCEEDED

from dagtest.fakes.activity import Stage
from dagtest.fakes.sftp.files import Files
from dagtest.fakes.sftp.protocol import SftpSession
from dagtest.model.obstacles import Obstacle

# paramiko logs each client that hangs up as an error, which would land in the task's log.
_LOG = logging.getLogger(__name__)
_LOG.propagate = False
_LOG.addHandler(logging.NullHandler())


def serve_ssh(connection: socket.socket, files: Files) -> None:
    """Talk to one client until it leaves."""
    with paramiko.Transport(connection) as transport:
        transport.set_log_channel(_LOG.name)
        transport.add_server_key(_host_key())
        transport.set_subsystem_handler("sftp", paramiko.SFTPServer, SftpSession, files)
        try:
            transport.start_server(server=_Login(files.stage))
        except EOFError:
            return  # The client only looked whether the port is open.
        transport.join()


@cache
def _host_key() -> paramiko.PKey:
    return paramiko.ECDSAKey.generate()


class _Login(paramiko.ServerInterface):
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.username = ""

    def get_allowed_auths(self, username: str) -> str:
        return "password,publickey"

    def check_auth_password(self, username: str, _proof: Any) -> int:
        self.username = username
        return AUTH_SUCCESSFUL

    check_auth_publickey = check_auth_password

    def check_channel_request(self, kind: str, chanid: int) -> int:
        return OPEN_SUCCEEDED if kind == "session" else OPEN_FAILED_ADMINISTRATIVELY_PROHIBITED

    def check_channel_pty_request(self, *_: Any) -> bool:
        return True

    def check_channel_exec_request(self, *_: Any) -> bool:
        self._refuse("runs a command on")
        return False

    check_channel_shell_request = check_channel_exec_request

    def check_channel_direct_tcpip_request(self, *_: Any) -> int:
        self._refuse("opens a tunnel through")
        return OPEN_FAILED_ADMINISTRATIVELY_PROHIBITED

    def _refuse(self, action: str) -> None:
        reason = f"it {action} the SSH host of the connection {self.username}"
        self._stage.gap(Obstacle("outside", reason, subject=f"ssh://{self.username}"))
