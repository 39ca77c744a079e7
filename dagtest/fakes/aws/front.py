"""Sends each request for an AWS service to the fake that answers it. Any other service is a gap."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, unquote

from dagtest.fakes.aws.documents import xml_response
from dagtest.fakes.faults import note_fault
from dagtest.fakes.web.messages import Request, Response
from dagtest.model.errors import UsageError
from dagtest.model.obstacles import Obstacle
from dagtest.model.sql import MADE_UP
from dagtest.sandbox.guard import note_blocked, unguarded

if TYPE_CHECKING:
    from dagtest.fakes.hub import Fakes

ACCOUNT = "123456789012"
KEY = SECRET = "dagtest"
REGION = "us-east-1"
_REQUEST_IDS = dict.fromkeys(("x-amz-request-id", "x-amz-id-2", "x-amzn-requestid"), "dagtest")
_SIGNED_FOR = re.compile(r"Credential=[^/]*/\d{8}/(?:[^/]*/)?([^/]+)/aws4_request")


def answer(fakes: Fakes, request: Request) -> Response:
    response = _route(fakes, request)
    response.headers |= _REQUEST_IDS
    return response


def _route(fakes: Fakes, request: Request) -> Response:
    signature = _SIGNED_FOR.search(request.headers.get("authorization") or unquote(request.url))
    service = signature[1] if signature else "s3"
    is_form = request.method == "POST" and request.body.startswith(b"Action=")
    form = dict(parse_qsl(request.body.decode())) if is_form else {}
    operation = form.get("Action") or request.headers.get("x-amz-target", "").rpartition(".")[2]
    with unguarded():
        try:
            if operation == "GetCallerIdentity" or operation.startswith(("AssumeRole", "GetSessionToken")):
                return _sts(operation, form)
            if service == "s3":
                return fakes.s3.answer(request)
            if service == "redshift-data":
                status, body = fakes.redshift.data_api(operation, request.json())
                return Response.of_json(body, status)
            if operation in ("GetSecretValue", "GetParameter"):
                return _secret(fakes, request)
            sentence = f"it calls AWS {service} ({operation or f'{request.method} {request.path}'}), which has no fake"
            note_blocked(sentence)
            raise UsageError(sentence)
        except Exception as error:
            return _not_implemented(service, note_fault(fakes.stage, service, error), is_form=is_form)


def _sts(operation: str, form: dict[str, str]) -> Response:
    role = {"Arn": form.get("RoleArn"), "AssumedRoleId": "dagtest"}
    keys = {"AccessKeyId": KEY, "SecretAccessKey": SECRET, "SessionToken": SECRET, "Expiration": "2999-01-01T00:00:00Z"}
    identity = {"Account": ACCOUNT, "UserId": KEY, "Arn": f"arn:aws:iam::{ACCOUNT}:user/dagtest"}
    result = identity if operation == "GetCallerIdentity" else {"Credentials": keys, "AssumedRoleUser": role}
    return xml_response(f"{operation}Response", {f"{operation}Result": result})


def _secret(fakes: Fakes, request: Request) -> Response:
    """Repositories read secrets while they are imported, and an error would hide all of their DAGs."""
    name = request.json().get("SecretId") or request.json().get("Name")
    fakes.stage.gap(Obstacle("missing", f"it reads the secret {name} from AWS, and was given a made-up value"))
    return Response.of_json({"Name": name, "SecretString": MADE_UP, "Parameter": {"Name": name, "Value": MADE_UP}})


def _not_implemented(service: str, message: str, *, is_form: bool) -> Response:
    """Status 501 is one that botocore does not retry."""
    error = {"Code": "NotImplemented", "Message": message}
    if service == "s3":
        return xml_response("Error", error, 501)
    if is_form:
        return xml_response("ErrorResponse", {"Error": error, "Errors": {"Error": error}}, 501)
    return Response.of_json({"__type": "NotImplemented", "message": message}, 501)
