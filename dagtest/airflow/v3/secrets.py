"""Routes the Task SDK's Variables and Connections to ours."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from airflow import exceptions
from airflow.sdk import Connection, Variable
from airflow.sdk import exceptions as sdk_exceptions
from airflow.sdk.execution_time import comms, context, task_runner

from dagtest.airflow.patches import Patches
from dagtest.airflow.secrets import Secrets
from dagtest.repo.installation import airflow_version

_NotFound = getattr(sdk_exceptions, "AirflowNotFoundException", None) or exceptions.AirflowNotFoundException


class IdleSupervisor:
    """Answers while no task runs: when a file is parsed or a template rendered."""

    def __init__(self, secrets: Callable[[], Secrets]) -> None:
        self.secrets = secrets

    def send(self, msg: Any) -> Any:
        answer = getattr(self, f"on_{type(msg).__name__}", self.unknown)
        return answer(msg)

    async def asend(self, msg: Any) -> Any:
        return self.send(msg)

    def unknown(self, message: Any) -> Any:
        raise RuntimeError(f"{type(message).__name__} needs a running task")

    def on_MaskSecret(self, message: Any) -> None:
        """Secrets are masked when results are reported."""

    def on_PutVariable(self, message: Any) -> None:
        self.secrets().changed[message.key] = message.value

    def on_DeleteVariable(self, message: Any) -> Any:
        self.secrets().changed[message.key] = None
        return comms.OKResponse(ok=True)

    def on_GetPrevSuccessfulDagRun(self, message: Any) -> Any:
        return comms.PrevSuccessfulDagRunResult()

    def on_GetPreviousDagRun(self, message: Any) -> Any:
        return comms.PreviousDagRunResult()

    def on_GetPreviousTI(self, message: Any) -> Any:
        return comms.PreviousTIResult()


def install_secrets(patches: Patches, secrets: Callable[[], Secrets]) -> None:
    def get_variable(key: str, deserialize_json: bool) -> Any:
        value = secrets().variable(key)
        if value is None:
            error = sdk_exceptions.ErrorType.VARIABLE_NOT_FOUND
            detail = {"message": f"Variable {key} not found"}
            raise sdk_exceptions.AirflowRuntimeError(comms.ErrorResponse(error=error, detail=detail))
        return json.loads(value) if deserialize_json else value

    def require_variable(get: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        as_json = kwargs.get("deserialize_json", any(args[2:]))
        return secrets().require_variable(partial(get, *args, **kwargs), as_json, sdk_exceptions.AirflowRuntimeError)

    def require_attribute(get: Callable[..., Any], accessor: Any, key: str) -> Any:
        if key.startswith("__"):
            raise AttributeError(key)
        as_json = accessor._deserialize_json
        return secrets().require_variable(partial(get, accessor, key), as_json, sdk_exceptions.AirflowRuntimeError)

    def get_connection(conn_id: str) -> Any:
        fields = secrets().connection(conn_id)
        if fields is None:
            raise _NotFound(f"The conn_id `{conn_id}` isn't defined")
        return Connection(conn_id=conn_id, **fields)

    async def get_variable_async(key: str, deserialize_json: bool) -> Any:
        return secrets().require_variable(
            partial(get_variable, key, deserialize_json), deserialize_json, sdk_exceptions.AirflowRuntimeError
        )

    async def get_connection_async(conn_id: str) -> Any:
        return get_connection(conn_id)

    # With a supervisor present, the models of `airflow.models` pass their look-ups to the SDK.
    patches.set(task_runner, "SUPERVISOR_COMMS", IdleSupervisor(secrets))
    patches.set(context, "_get_variable", get_variable)
    patches.set(context, "_get_connection", get_connection)
    if airflow_version() >= (3, 1):
        patches.set(context, "_async_get_connection", get_connection_async)
    if airflow_version() >= (3, 4):
        patches.set(context, "_async_get_variable", get_variable_async)
    patches.wrap(Variable, "get", require_variable)
    patches.wrap(context.VariableAccessor, "__getattr__", require_attribute)
