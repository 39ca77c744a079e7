"""Amazon S3."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dagtest.fakes.objects import BucketStore
from dagtest.fakes.s3 import api
from dagtest.fakes.web.messages import Request, Response

if TYPE_CHECKING:
    from dagtest.fakes.hub import Fakes


class S3(BucketStore):
    scheme = folder = "s3"

    def answer(self, request: Request) -> Response:
        with self.lock:
            return api.answer(self, request)


def start(fakes: Fakes) -> S3:
    return S3(fakes.fixtures, fakes.stage)
