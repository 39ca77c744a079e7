"""The error body of Google's JSON APIs."""

from dagtest.fakes.web.messages import Response


def error_response(status: int, reason: str, message: str) -> Response:
    detail = {"message": message, "domain": "global", "reason": reason}
    return Response.of_json({"error": {"code": status, "message": message, "errors": [detail]}}, status)
