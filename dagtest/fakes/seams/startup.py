"""Services that repositories call while they are imported, where an error would hide all of their DAGs."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from dagtest.fakes.seams.switch import patches
from dagtest.model.obstacles import Obstacle
from dagtest.model.sql import MADE_UP

if TYPE_CHECKING:
    from dagtest.fakes.hub import Fakes


@patches.wraps("google.cloud.secretmanager_v1:SecretManagerServiceClient.access_secret_version")
def _secret(fakes: Fakes, _original: Any, _client: Any, args: Any, kwargs: Any) -> Any:
    from google.cloud.secretmanager_v1 import types

    name = kwargs.get("name") or types.AccessSecretVersionRequest(args[0] if args else kwargs["request"]).name
    fakes.stage.gap(Obstacle("missing", f"it reads {name} from Secret Manager, and was given a made-up value"))
    return types.AccessSecretVersionResponse(name=name, payload={"data": MADE_UP.encode()})


@patches.wraps("sentry_sdk:init")
def _sentry(*_: Any) -> AbstractContextManager[None]:
    """Until it is started, Sentry drops every event."""
    return nullcontext()
