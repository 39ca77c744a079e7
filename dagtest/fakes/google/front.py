"""Sends each request for a Google API to the fake that answers it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from dagtest.fakes.faults import note_fault
from dagtest.fakes.google import identity
from dagtest.fakes.google.errors import GoogleError
from dagtest.fakes.web.messages import Request, Response
from dagtest.sandbox.guard import unguarded

if TYPE_CHECKING:
    from dagtest.fakes.hub import Fakes

_SERVED = re.compile(
    r"https://(?:(?:bigquery|storage|oauth2|iamcredentials)(?:\.mtls)?\.googleapis\.com(?::443)?/"
    r"|www\.googleapis\.com/(?:upload/|download/|batch/)?(?:bigquery|storage|oauth2)/"
    r"|accounts\.google\.com/o/oauth2/token)"
)
_PLAIN_OBJECT = re.compile(r"https://storage\.googleapis\.com/(?!(?:\w+/)*storage/v1)")
_BIGQUERY = re.compile(r"/(?:(?:resumable/)?upload/)?bigquery/v2/")


def serves(url: str) -> bool:
    return bool(_SERVED.match(url))


def is_api(url: str) -> bool:
    """False for the plain URL of an object."""
    return serves(url) and not _PLAIN_OBJECT.match(url)


def answer(fakes: Fakes, request: Request) -> Response:
    with unguarded():
        try:
            if _BIGQUERY.match(request.path):
                return fakes.bigquery.answer(request)
            if identity.serves(request):
                return identity.answer(request, fakes.project)
            return fakes.gcs.answer(request)
        except Exception as error:
            sentence = note_fault(fakes.stage, "BigQuery" if _BIGQUERY.match(request.path) else "GCS", error)
            return GoogleError(501, "notImplemented", sentence).response()
