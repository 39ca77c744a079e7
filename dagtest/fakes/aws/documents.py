"""AWS's XML documents, and its errors."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from xml.etree import ElementTree

from dagtest.fakes.web.messages import Response


class AwsError(Exception):
    def __init__(self, status: int, code: str, message: str, **details: str) -> None:
        super().__init__(message)
        self.status, self.code, self.details = status, code, details

    def fields(self) -> dict[str, str]:
        return {"Code": self.code, "Message": str(self)} | self.details


def xml_response(root: str, fields: Mapping[str, Any], status: int = 200) -> Response:
    """A list repeats its element, and None leaves it out."""
    body = ElementTree.tostring(_element(root, fields), "utf-8", xml_declaration=True)
    return Response(status, body, {"Content-Type": "application/xml"})


def parse_xml(body: bytes) -> ElementTree.Element:
    """Without namespaces in the tags."""
    try:
        root = ElementTree.fromstring(body)
    except ElementTree.ParseError as error:
        raise malformed_xml() from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def malformed_xml() -> AwsError:
    message = "The XML you provided was not well-formed or did not validate against our published schema"
    return AwsError(400, "MalformedXML", message)


def _element(tag: str, value: Any) -> ElementTree.Element:
    element = ElementTree.Element(tag)
    if isinstance(value, Mapping):
        for name, field in value.items():
            items = field if isinstance(field, list) else [field]
            element.extend(_element(name, item) for item in items if item is not None)
    elif isinstance(value, datetime):
        element.text = value.strftime("%Y-%m-%dT%H:%M:%S.000Z")
    else:
        element.text = str(value).lower() if isinstance(value, bool) else str(value)
    return element
