"""Redshift's UNLOAD to S3. It writes one file to a folder, named as a one-slice cluster would."""

import bz2
import gzip
import json
import re
from collections import defaultdict
from typing import NamedTuple

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import REDSHIFT
from dagtest.fakes.databases.functions.documents import row_object
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.statements.files.delimited import FileLayout
from dagtest.fakes.databases.statements.redshift.options import (
    Options,
    bucket_store,
    check_options,
    delimiter_of,
    read_option,
)
from dagtest.fakes.databases.statements.redshift.parquet import parquet_file
from dagtest.fakes.databases.statements.registry import Result, check_text, statement
from dagtest.fakes.databases.storage.tables import Row
from dagtest.fakes.databases.translate.queries import query
from dagtest.fakes.databases.translate.scope import QueryScope
from dagtest.fakes.databases.translate.terms import Relation
from dagtest.fakes.databases.values.show import shown_row
from dagtest.fakes.databases.values.types import NUMBERS, SqlType
from dagtest.fakes.objects import BucketStore
from dagtest.sql.text.statements import split

_FLAGS = (
    "CSV", "JSON", "PARQUET", "HEADER", "GZIP", "BZIP2", "MANIFEST", "ADDQUOTES", "ALLOWOVERWRITE", "CLEANPATH",
    "PARALLEL", "ESCAPE", "ENCRYPTED", "INCLUDE",
)  # fmt: skip
_VALUED = ("MAXFILESIZE", "EXTENSION", "ROWGROUPSIZE", "KMS_KEY_ID")
_TEXT_ONLY = ("CSV", "DELIMITER", "HEADER", "ADDQUOTES", "ESCAPE", "NULL")
_CONFLICTS = {
    "CSV": ("ADDQUOTES",),
    "JSON": _TEXT_ONLY,
    "PARQUET": (*_TEXT_ONLY, "JSON", "GZIP", "BZIP2"),
    "CLEANPATH": ("ALLOWOVERWRITE",),
}
_SUFFIXES = {"PARQUET": ".parquet", "JSON": ".json", "GZIP": ".gz", "BZIP2": ".bz2"}
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class _Part(NamedTuple):
    """What one file holds."""

    names: list[str]
    types: list[SqlType]
    rows: list[Row]


@statement("UNLOAD", "query", [REDSHIFT])
def unload(reader: Reader, scope: QueryScope) -> Result:
    session = scope.context.session
    reader.expect("UNLOAD (")
    text = reader.string()
    reader.expect(") TO")
    prefix, (options, keys) = reader.string(), _read_options(reader)
    s3, relation = bucket_store(prefix, session), _relation(text, scope)
    whole = _Part(relation.names, relation.types, scope.context.rows(relation))
    if keys:
        prefix = prefix.removesuffix("/") + "/"
    parts = _partitioned(whole, keys, prefix, "INCLUDE" in options) if keys else {prefix: whole}
    if "CLEANPATH" in options:
        for uri in [uri for folder in parts for uri in s3.keys(folder)]:
            s3.delete(uri)
    elif "ALLOWOVERWRITE" not in options and s3.keys(prefix):
        raise Fault.OTHER("Specified unload destination on S3 is not empty. Consider using the ALLOWOVERWRITE option.")
    # Only in JSON is a file with no rows left out.
    entries = [_write(part, start, options, s3) for start, part in parts.items() if part.rows or "JSON" not in options]
    if "MANIFEST" in options:
        s3.put(prefix + "manifest", json.dumps({"entries": entries}).encode())
    session.last_results["pg_last_unload_count"] = len(whole.rows)
    return Result("UNLOAD")


def _read_options(reader: Reader) -> tuple[Options, list[str]]:
    """The options, and the columns of PARTITION BY."""
    options: Options = {}
    keys = []
    while not reader.done:
        if reader.accept("PARTITION BY"):
            keys = reader.enclosed(reader.name)
        else:
            options |= read_option(reader, _FLAGS, _VALUED)
    check_options(options, _CONFLICTS)
    if "CSV" in options and "ESCAPE" in options:
        raise UnsupportedError("UNLOAD with both CSV and ESCAPE; Redshift may refuse it")
    if options.get("ENCRYPTED") == "" and "KMS_KEY_ID" not in options:
        raise UnsupportedError("UNLOAD with encryption on the client's side")
    return options, keys


def _relation(text: str, scope: QueryScope) -> Relation:
    statements = split(text, REDSHIFT.value)
    if len(statements) != 1:
        raise Fault.SYNTAX("UNLOAD takes one query")
    if (comma := statements[0].find(re.compile(r" (,) FROM "))) is not None:
        # Redshift accepts a comma after the last column here.
        at = statements[0].tokens[comma].start
        return _relation(text[:at] + text[at + 1 :], scope)
    check_text(statements[0], REDSHIFT)
    if re.search(r" LIMIT 0 (OFFSET 0 )?$", statements[0].outline):
        raise Fault.UNSUPPORTED("Limit clause is not supported")
    reader = Reader(statements[0].text, REDSHIFT)
    node = reader.query()
    reader.finish()
    return query(node, scope)


def _partitioned(whole: _Part, keys: list[str], prefix: str, includes_keys: bool) -> dict[str, _Part]:
    if unknown := [key for key in keys if key not in whole.names]:
        raise Fault.NO_COLUMN(unknown[0])
    kept = [at for at, name in enumerate(whole.names) if includes_keys or name not in keys]
    if not kept:
        raise Fault.OTHER("at least one column must not be a partition column")
    folders: dict[str, list[Row]] = defaultdict(list)
    for row in whole.rows:
        texts = dict(zip(whole.names, shown_row(row, whole.types, REDSHIFT), strict=True))
        folders["".join(_folder(key, texts[key]) for key in keys)].append(tuple(row[at] for at in kept))
    names, types = [whole.names[at] for at in kept], [whole.types[at] for at in kept]
    return {prefix + folder: _Part(names, types, rows) for folder, rows in folders.items()}


def _folder(key: str, text: str | None) -> str:
    if text is not None and not re.fullmatch(r"[\w.-]+", text):
        raise UnsupportedError(f"how Redshift spells the partition {text!r} in a key")
    return f"{key}={text or _NULL_PARTITION}/"


def _write(part: _Part, prefix: str, options: Options, s3: BucketStore) -> dict[str, object]:
    """Gives the file's entry in the manifest."""
    uri = prefix + ("000" if options.get("PARALLEL") in ("OFF", "FALSE") else "0000_part_00")
    if "EXTENSION" in options:
        uri += "." + options["EXTENSION"].lstrip(".")
    else:
        uri += "".join(suffix for name, suffix in _SUFFIXES.items() if name in options)
    data = _content(part, options)
    s3.put(uri, data)
    lines = len(part.rows) + ("HEADER" in options)
    return {"url": uri, "meta": {"content_length": len(data), "record_count": lines}}


def _content(part: _Part, options: Options) -> bytes:
    if "PARQUET" in options:
        return parquet_file(*part)
    data = (_json_lines(part) if "JSON" in options else _delimited(part, options)).encode()
    if "GZIP" in options:
        return gzip.compress(data, mtime=0)
    return bz2.compress(data) if "BZIP2" in options else data


def _json_lines(part: _Part) -> str:
    rows = (map(_json_value, shown_row(row, part.types, REDSHIFT), part.types) for row in part.rows)
    return "".join(row_object(tuple(part.names), *values) + "\n" for values in rows)


def _json_value(text: str | None, type_: SqlType) -> str:
    if text is not None and type_.kind in ("json", *NUMBERS):
        return text
    return json.dumps(text == "t" if text and type_.kind == "bool" else text, ensure_ascii=False)


def _delimited(part: _Part, options: Options) -> str:
    null = options.get("NULL", "")
    layout = FileLayout(delimiter_of(options), '"' if "CSV" in options else "")
    layout.null = f'"{null}"' if "ADDQUOTES" in options else null
    header: list[list[str | None]] = [list(part.names)] if "HEADER" in options else []
    return "".join(
        layout.line([text if text is None else _marked(text, layout.delimiter, options) for text in texts])
        for texts in [*header, *(shown_row(row, part.types, REDSHIFT) for row in part.rows)]
    )


def _marked(text: str, delimiter: str, options: Options) -> str:
    quotes = "\"'" if "ADDQUOTES" in options else ""
    if "ESCAPE" in options:
        text = re.sub("[" + re.escape(f"\n\r\\{delimiter}{quotes}") + "]", r"\\\g<0>", text)
    return f'"{text}"' if quotes else text
