"""Amazon S3."""

from dagtest.fakes.objects import ObjectStore
from dagtest.fakes.s3 import api
from dagtest.fakes.web.messages import Request, Response


class S3(ObjectStore):
    scheme = folder = "s3"

    def answer(self, request: Request) -> Response:
        with self.lock:
            return api.answer(self, request)
