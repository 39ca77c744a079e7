"""The records of the files that Redshift's COPY loads."""

import bz2
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.functions.documents import compact
from dagtest.fakes.databases.limits import MAX_LOAD_BYTES
from dagtest.fakes.databases.statements.files.delimited import (
    Cell,
    FileLayout,
    decoded,
    postgres_escape,
    redshift_escape,
)
from dagtest.fakes.databases.statements.redshift.options import Options, delimiter_of
from dagtest.fakes.databases.storage.tables import Field

_ENCODINGS = {"UTF8": "utf-8-sig", "UTF16": "utf-16", "UTF16LE": "utf-16-le", "UTF16BE": "utf-16-be"}
_PATH_STEP = re.compile(r"""\.([^.\['\]]+)|\['([^']*)'\]|\["([^"]*)"\]|\[(\d+)\]""")
_NOT_BLANK = re.compile(r"\S")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


class InputRecord(NamedTuple):
    line: int
    raw: str
    texts: list[str | None]


def text_of(data: bytes, options: Options) -> str:
    data = _uncompressed(data, options)
    encoding = _ENCODINGS.get(options.get("ENCODING", "UTF8").upper())
    if encoding is None:
        raise UnsupportedError(f"COPY in the encoding {options['ENCODING']}")
    if "ACCEPTINVCHARS" not in options:
        return decoded(data, encoding)
    return _UNDECODED_BYTE.sub(lambda _: options["ACCEPTINVCHARS"] or "?", data.decode(encoding, "surrogateescape"))


def _uncompressed(data: bytes, options: Options) -> bytes:
    if "GZIP" in options or "BZIP2" in options:
        try:
            with (gzip if "GZIP" in options else bz2).open(io.BytesIO(data)) as file:
                data = file.read(MAX_LOAD_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise Fault.OTHER(f"the file is not compressed as COPY was told: {error}") from None
    if len(data) > MAX_LOAD_BYTES:
        raise UnsupportedError(f"loading more than {MAX_LOAD_BYTES >> 20} MB")
    return data


def delimited_records(text: str, options: Options) -> Iterator[InputRecord]:
    quote = options.get("QUOTE", '"') if "CSV" in options or "REMOVEQUOTES" in options else ""
    layout = FileLayout(delimiter_of(options), quote, "ESCAPE" in options, escapes=redshift_escape)
    null = options.get("NULL", layout.null)
    nulls = {null, postgres_escape(null)} if null.startswith("\\0") else {null}
    header_rows, line = int(options.get("IGNOREHEADER", 0)), 0
    for number, cells in enumerate(layout.rows(text)):
        raw = layout.delimiter.join(cell.raw for cell in cells)
        line += raw.count("\n") + 1
        if number >= header_rows and (raw or "IGNOREBLANKLINES" not in options):
            yield InputRecord(
                line, raw, [None if nulls & {cell.raw, cell.text} else _text(cell, options) for cell in cells]
            )


def _text(cell: Cell, options: Options) -> str:
    if "CSV" in options and cell.quoted and cell.text == cell.raw:
        raise UnsupportedError(f"the stray quote in the field {cell.raw[:40]!r}; Redshift may refuse it")
    if "REMOVEQUOTES" in options and cell.raw.startswith("'"):
        if not cell.raw[1:].endswith("'"):
            raise UnsupportedError(f"the single quote that opens the field {cell.raw[:40]!r}")
        return cell.text[1:-1]
    return cell.text


def json_records(
    text: str, fields: Sequence[Field], paths: list[str] | None, options: Options
) -> Iterator[InputRecord]:
    """A record's line is the one on which its value ends."""
    line, position = int(options.get("IGNOREHEADER", 0)), 0
    text, decoder = "".join(text.split("\n", line)[line:]), json.JSONDecoder(parse_float=Decimal)
    while start := _NOT_BLANK.search(text, position):
        try:
            document, end = decoder.raw_decode(text, start.start())
        except ValueError as error:
            raise Fault.BAD_COPY(f"Invalid JSON: {error}") from None
        line, position = line + text.count("\n", position, end), end
        values = _members(document, fields, options) if paths is None else [_at_path(document, path) for path in paths]
        yield InputRecord(line + 1, text[start.start() : end], list(map(_json_text, values, fields)))


def _members(document: Any, fields: Sequence[Field], options: Options) -> list[Any]:
    mode = options["JSON"].lower()
    if mode == "noshred":
        return [document]
    if not isinstance(document, dict):
        raise Fault.BAD_COPY("Invalid JSONPath format: Member is not an object")
    members = {key.lower(): value for key, value in document.items()} if "ignorecase" in mode else document
    return [members.get(field.name) for field in fields]


def _at_path(document: Any, path: str) -> Any:
    if _PATH_STEP.sub("", path.strip()) != "$":
        raise UnsupportedError(f"the JSONPath expression {path!r}")
    for *names, index in _PATH_STEP.findall(path.strip()):
        if not index:
            document = document.get("".join(names)) if isinstance(document, dict) else None
        elif isinstance(document, list) and int(index) < len(document):
            document = document[int(index)]
        else:
            # The reference says that the load fails, and users report a null.
            raise UnsupportedError(f"the JSONPath expression {path!r} on a record that lacks that element")
    return document


def _json_text(value: Any, field: Field) -> str | None:
    if value is None:
        return None
    if isinstance(value, Decimal) and value == value.to_integral_value() and field.type.kind == "int":
        # JSON has one kind of number, so 2.0 is a whole one.
        return str(int(value))
    if isinstance(value, str | Decimal) and field.type.kind != "json":
        return str(value)
    return compact(value)
