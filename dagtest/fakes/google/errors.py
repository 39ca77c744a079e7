"""The errors of Google's JSON APIs."""

from dagtest.fakes.web.messages import Response


class GoogleError(Exception):
    def __init__(self, status: int, reason: str, message: str) -> None:
        super().__init__(message)
        self.status, self.reason = status, reason

    def response(self) -> Response:
        detail = {"message": str(self), "domain": "global", "reason": self.reason}
        return Response.of_json({"error": {"code": self.status, "message": str(self), "errors": [detail]}}, self.status)
