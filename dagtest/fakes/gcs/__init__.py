"""Google Cloud Storage."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dagtest.fakes.gcs import api
from dagtest.fakes.objects import BucketStore
from dagtest.fakes.web.messages import Request, Response

if TYPE_CHECKING:
    from dagtest.fakes.hub import Fakes


class Gcs(BucketStore):
    scheme, folder = "gs", "gcs"

    def answer(self, request: Request) -> Response:
        with self.lock:
            return api.answer(self, request)


def start(fakes: Fakes) -> Gcs:
    return Gcs(fakes.fixtures, fakes.stage)
