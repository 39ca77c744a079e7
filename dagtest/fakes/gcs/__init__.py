"""Google Cloud Storage."""

from dagtest.fakes.gcs import api
from dagtest.fakes.objects import ObjectStore
from dagtest.fakes.web.messages import Request, Response


class Gcs(ObjectStore):
    scheme, folder = "gs", "gcs"

    def answer(self, request: Request) -> Response:
        with self.lock:
            return api.answer(self, request)
