"""A client that dials the fake SFTP server's port reaches it, whatever host and key file its operator names."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from dagtest.fakes.listeners import HOST
from dagtest.fakes.seams.switch import patches

if TYPE_CHECKING:
    from dagtest.fakes.hub import Fakes


@patches.wraps("paramiko.client:SSHClient.connect")
def _connect(fakes: Fakes, original: Any, client: Any, args: Any, kwargs: Any) -> Any:
    import paramiko

    call = dict(zip(("hostname", "port", "username"), args, strict=False)) | kwargs
    if call.get("port") != fakes.port("sftp"):
        return original(*args, **kwargs)
    client.set_missing_host_key_policy(paramiko.MissingHostKeyPolicy)
    return original(HOST, call["port"], call.get("username"), "dagtest", allow_agent=False, look_for_keys=False)


@patches.wraps("asyncssh:connect")
def _connect_async(fakes: Fakes, original: Any, _instance: None, args: Any, kwargs: Any) -> Any:
    """Deferred tasks use this library."""
    call = dict(zip(("host", "port"), args, strict=False)) | kwargs
    if call.get("port") != fakes.port("sftp"):
        return original(*args, **kwargs)
    login = {"username": call.get("username") or (), "password": "dagtest"}
    return original(HOST, call["port"], known_hosts=None, client_keys=None, config=None, **login)
