"""The Redshift Data API."""

import re
import time
import uuid
from typing import Any, NamedTuple

from dagtest.fakes.databases.errors import SqlError
from dagtest.fakes.databases.execution import execute, statements_of
from dagtest.fakes.databases.flavour import REDSHIFT
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.statements.registry import Result
from dagtest.fakes.databases.storage.physical import quoted
from dagtest.fakes.databases.storage.store import Store
from dagtest.fakes.databases.values.oids import internal_type_name
from dagtest.fakes.databases.values.show import show
from dagtest.fakes.databases.values.types import NUMBERS, SqlType
from dagtest.model.errors import InputError
from dagtest.model.obstacles import Obstacle

Json = dict[str, Any]
_Outcome = Result | str | None
"""A result, an error's message, or nothing for a statement that never ran."""

_PARAMETER = re.compile(r"""'(?:[^'\\]|\\.)*'|"[^"]*"|--.*|::|:(\w+)""")
_FIELDS = {"int": "longValue", "float": "doubleValue", "bool": "booleanValue"}
_ECHOED = ("ClusterIdentifier", "WorkgroupName", "Database", "DbUser", "SecretArn")
_MAX_REMEMBERED = 1000


class _ApiError(Exception):
    """Holds the kind of error and its message."""


class _Execution(NamedTuple):
    description: Json
    result: Result


class DataApi:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._executions: dict[str, _Execution] = {}
        self._sessions: dict[str, DatabaseSession] = {}

    def answer(self, operation: str, request: Json) -> tuple[int, Json]:
        """Give an HTTP status and a JSON body."""
        with self._store.lock:
            try:
                return 200, self._answer(operation, request)
            except _ApiError as error:
                kind, message = error.args
                return 400, {"__type": kind, "message": message}

    def _answer(self, operation: str, request: Json) -> Json:
        match operation:
            case "ExecuteStatement" | "BatchExecuteStatement":
                return self._execute(request)
            case "DescribeStatement":
                return self._execution(request).description
            case "GetStatementResult":
                return _records(self._execution(request).result)
            case "CancelStatement":
                status = self._execution(request).description["Status"]
                raise _ApiError("ValidationException", f"Could not cancel a query that is already in {status} state")
        reason = f"dagtest's fake Redshift does not support the Data API's {operation}"
        self._store.stage.gap(Obstacle("unsupported", reason))
        raise _ApiError("ValidationException", f"dagtest does not support {operation}")

    def _execution(self, request: Json) -> _Execution:
        if request.get("Id") not in self._executions:
            raise _ApiError("ResourceNotFoundException", "Query does not exist.")
        return self._executions[request["Id"]]

    def _execute(self, request: Json) -> Json:
        texts, now = request.get("Sqls") or [request.get("Sql", "")], self._store.stage.now
        bound = _bound(texts, {parameter["name"]: parameter["value"] for parameter in request.get("Parameters", ())})
        reply = {name: request[name] for name in _ECHOED if name in request}
        reply |= {"Id": str(uuid.uuid4()), "CreatedAt": now().timestamp() if now else time.time()}
        session = self._session(request, reply)
        if "Sqls" in request:
            outcomes = _run_batch(bound, session, atomic=request.get("ExecutionMode") != "AUTO_COMMIT")
            parts = [
                self._remember(reply | {"Id": f"{reply['Id']}:{number}"}, text, outcome)
                for number, (text, outcome) in enumerate(zip(texts, outcomes, strict=True), 1)
            ]
            failure = next((outcome for outcome in outcomes if isinstance(outcome, str)), None)
            whole = self._remember(reply, texts[0], failure or Result(""))
            whole |= {"SubStatements": parts, "HasResultSet": any(part["HasResultSet"] for part in parts)}
        else:
            whole = self._remember(reply, texts[0], _run(bound[0], session))
        if "SessionId" not in reply:
            session.close()
        return reply | {"Status": whole["Status"], "HasResultSet": whole["HasResultSet"]}

    def _session(self, request: Json, reply: Json) -> DatabaseSession:
        """The id of a session that lasts is added to the reply."""
        if "SessionId" in request:
            if request["SessionId"] not in self._sessions:
                raise _ApiError("ValidationException", "Session is not available")
            reply["SessionId"] = request["SessionId"]
            return self._sessions[request["SessionId"]]
        session = DatabaseSession(self._store, request.get("Database", ""))
        if request.get("SessionKeepAliveSeconds"):
            reply["SessionId"] = str(uuid.uuid4())
            self._sessions[reply["SessionId"]] = session
        return session

    def _remember(self, reply: Json, text: str, outcome: _Outcome) -> Json:
        result = outcome if isinstance(outcome, Result) else Result("")
        description = reply | {
            "Status": "FINISHED" if outcome else "ABORTED",
            "QueryString": text,
            "UpdatedAt": reply["CreatedAt"],
            "Duration": 0,
            "RedshiftPid": 0,
            "RedshiftQueryId": 0,
            "ResultSize": sum(len(str(value)) for row in result.rows for value in row),
            "HasResultSet": bool(result.names),
            "ResultRows": -1 if result.count is None else result.count,
        }
        if isinstance(outcome, str):
            description |= {"Status": "FAILED", "Error": outcome}
        self._executions[reply["Id"]] = _Execution(description, result)
        if len(self._executions) > _MAX_REMEMBERED:
            del self._executions[next(iter(self._executions))]
        return description


def _run(text: str, session: DatabaseSession) -> Result | str:
    result = Result("")
    try:
        for statement in statements_of(text, session):
            result = execute(session, statement, hold=True)
        if not session.in_transaction:
            session.end_transaction(commit=True)
    except (SqlError, InputError) as error:
        session.end_transaction(commit=False)
        return f"ERROR: {error.message(REDSHIFT) if isinstance(error, SqlError) else error}"
    return result


def _run_batch(texts: list[str], session: DatabaseSession, *, atomic: bool) -> list[_Outcome]:
    if not atomic:
        return [_run(text, session) for text in texts]
    outcomes: list[_Outcome] = [None] * len(texts)
    session.in_transaction = True
    for at, text in enumerate(texts):
        outcomes[at] = _run(text, session)
        if isinstance(outcomes[at], str):
            return outcomes
    if isinstance(ending := _run("COMMIT", session), str):
        outcomes[-1] = ending
    return outcomes


def _bound(texts: list[str], values: dict[str, str]) -> list[str]:
    """Each parameter is put in as a string, which Redshift converts as it would a literal."""
    used = {match[1] for text in texts for match in _PARAMETER.finditer(text)}
    if unused := sorted(values.keys() - used):
        raise _ApiError("ValidationException", f"No statement uses the parameter {unused[0]}")

    def literal(match: re.Match[str]) -> str:
        return quoted(values[match[1]].replace("\\", "\\\\")) if match[1] in values else match[0]

    return [_PARAMETER.sub(literal, text) for text in texts]


def _records(result: Result) -> Json:
    if not result.names:
        raise _ApiError("ResourceNotFoundException", "Query does not have result.")
    return {
        "ColumnMetadata": list(map(_column, result.names, result.types)),
        "Records": [list(map(_field, row, result.types)) for row in result.rows],
        "TotalNumRows": len(result.rows),
    }


def _column(name: str, type_: SqlType) -> Json:
    type_name = "varchar" if type_.name in ("text", "unknown") else internal_type_name(type_)
    digits = type_.size if type_.kind in ("text", "decimal") else None
    traits = {"isCaseSensitive": type_.kind == "text", "isSigned": type_.kind in NUMBERS, "isCurrency": False}
    sizes = {"precision": digits or 0, "scale": type_.stored, "length": 0}
    return {"name": name, "label": name, "typeName": type_name, "nullable": 1, **traits, **sizes}


def _field(value: Any, type_: SqlType) -> Json:
    if value is None:
        return {"isNull": True}
    return {_FIELDS[type_.kind]: value} if type_.kind in _FIELDS else {"stringValue": show(value, type_, REDSHIFT)}
