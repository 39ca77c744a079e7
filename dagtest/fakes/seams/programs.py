"""The programs that a task starts, which no wrapper reaches, are steered by their environment."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from dagtest.fakes.listeners import HOST
from dagtest.fakes.seams.switch import patches
from dagtest.sandbox.checks.programs import child_environment

if TYPE_CHECKING:
    from dagtest.fakes.hub import Fakes

_NO_RETRIES = {"PIP_RETRIES": "0", "UV_HTTP_RETRIES": "0", "npm_config_fetch_retries": "0"}


@patches.wraps("subprocess:Popen.__init__")
def _popen(fakes: Fakes, original: Any, _process: Any, args: Any, kwargs: Any) -> None:
    environment = child_environment(args, kwargs)
    if environment is not None and fakes.stage.activity is not None:
        # In this process they would change `public_url` and its like.
        emulators = dict.fromkeys(("STORAGE_EMULATOR_HOST", "BIGQUERY_EMULATOR_HOST"), fakes.url("google"))
        kwargs["env"] = {**fakes.environment(), **_NO_RETRIES, **environment, **emulators, **_proxy(fakes)}
    original(*args, **kwargs)


def _proxy(fakes: Fakes) -> dict[str, str]:
    """The proxy forwards nothing. It learns the host, even from a program that fails without a word."""
    proxies = dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), fakes.url("proxy"))
    return proxies | dict.fromkeys(("no_proxy", "NO_PROXY"), HOST)
