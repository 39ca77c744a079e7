"""Redshift's COPY from S3."""

import itertools
from collections.abc import Iterator
from typing import Any

from dagtest.fakes.databases.errors import Fault, RefusedError, SqlError, UnsupportedError
from dagtest.fakes.databases.flavour import REDSHIFT
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.statements.dml.insert import listed_positions
from dagtest.fakes.databases.statements.dml.writer import Given, Writer
from dagtest.fakes.databases.statements.redshift.fields import loaded_value
from dagtest.fakes.databases.statements.redshift.options import Options, bucket_store, check_options, read_option
from dagtest.fakes.databases.statements.redshift.parquet import read_parquet
from dagtest.fakes.databases.statements.redshift.records import InputRecord, delimited_records, json_records, text_of
from dagtest.fakes.databases.statements.registry import Result, statement
from dagtest.fakes.databases.storage.tables import Field, Table
from dagtest.fakes.databases.translate.scope import QueryScope
from dagtest.fakes.databases.translate.terms import StatementContext
from dagtest.fakes.databases.values.documents import read_json
from dagtest.fakes.objects import BucketStore, NotFoundError

_FLAGS = (
    "CSV", "JSON", "PARQUET", "GZIP", "BZIP2", "MANIFEST", "EMPTYASNULL", "BLANKSASNULL", "REMOVEQUOTES", "ESCAPE",
    "TRIMBLANKS", "TRUNCATECOLUMNS", "FILLRECORD", "IGNOREBLANKLINES", "ACCEPTINVCHARS", "ACCEPTANYDATE", "COMPUPDATE",
    "STATUPDATE", "EXPLICIT_IDS", "ROUNDEC", "NOLOAD", "IGNOREALLERRORS",
)  # fmt: skip
_VALUED = ("IGNOREHEADER", "QUOTE", "MAXERROR", "DATEFORMAT", "TIMEFORMAT", "COMPROWS", "ENCODING")
_CONFLICTS = {
    "CSV": ("REMOVEQUOTES", "ESCAPE"),
    "JSON": ("CSV", "DELIMITER", "ESCAPE", "FILLRECORD", "IGNOREBLANKLINES", "NULL", "REMOVEQUOTES"),
    "PARQUET": (
        "CSV", "JSON", "DELIMITER", "IGNOREHEADER", "TRUNCATECOLUMNS", "MAXERROR", "IGNOREALLERRORS", "ACCEPTANYDATE",
        "DATEFORMAT", "TIMEFORMAT", "EMPTYASNULL", "BLANKSASNULL", "NULL", "REMOVEQUOTES", "ESCAPE", "GZIP", "BZIP2",
    ),
    "IGNOREALLERRORS": ("MAXERROR",),
}  # fmt: skip
_query_ids = itertools.count(1)


@statement("COPY", "write", [REDSHIFT])
def copy(reader: Reader, scope: QueryScope) -> Result:
    context, session = scope.context, scope.context.session
    table = context.table(reader.dotted_name())
    names = reader.enclosed(reader.name) if reader.sees("(") else []
    reader.expect("FROM")
    location, options = reader.string(), _read_options(reader)
    load = _Load(table, _positions(table, names, options), options, bucket_store(location, session), context)
    session.last_results |= {"pg_last_copy_id": load.query_id, "pg_last_copy_count": 0}
    rows = [row for uri in load.objects(location) for row in load.rows(uri)]
    if "NOLOAD" not in options:
        Writer(table, context).append(rows)
        session.last_results["pg_last_copy_count"] = len(rows)
    return Result("COPY")


def _read_options(reader: Reader) -> Options:
    options: Options = {}
    while not reader.done:
        options |= read_option(reader, _FLAGS, _VALUED)
    check_options(options, _CONFLICTS)
    if "QUOTE" in options and "CSV" not in options:
        raise Fault.UNSUPPORTED("QUOTE can be used only with CSV")
    for name in ("IGNOREHEADER", "MAXERROR"):
        if not options.get(name, "0").isdigit():
            raise Fault.SYNTAX(f"{name} takes a number")
    return options


def _positions(table: Table, names: list[str], options: Options) -> list[int]:
    loadable = [at for at, field in enumerate(table.fields) if not field.always or "EXPLICIT_IDS" in options]
    positions = listed_positions(table, names) or loadable
    if not set(positions) <= set(loadable):
        raise Fault.OTHER("an identity column in the column list needs EXPLICIT_IDS")
    return positions


class _Load:
    def __init__(
        self, table: Table, positions: list[int], options: Options, s3: BucketStore, context: StatementContext
    ) -> None:
        self._table, self._options, self._s3, self._context = table, options, s3, context
        self._fields = {at: table.fields[at] for at in positions}
        self._errors = 0
        self.query_id = next(_query_ids)

    def objects(self, location: str) -> list[str]:
        if "MANIFEST" not in self._options:
            # With nothing under the prefix, reading it as a key tells the fake S3 what is missing.
            return self._s3.keys(location) or [location]
        entries = self._listed_in(location, "entries")
        if not all(isinstance(entry, dict) and "url" in entry for entry in entries):
            raise Fault.OTHER(f"each entry of the manifest {location} needs a url")
        if "PARQUET" in self._options and not all("content_length" in entry.get("meta", ()) for entry in entries):
            raise Fault.OTHER(f"for Parquet, each entry of the manifest {location} needs meta.content_length")
        return [entry["url"] for entry in entries if entry.get("mandatory") or self._exists(entry["url"])]

    def _exists(self, uri: str) -> bool:
        return uri in self._s3.keys(uri)

    def _get(self, uri: str) -> bytes:
        try:
            return self._s3.get(uri)
        except NotFoundError as error:
            raise Fault.OTHER(f"The specified S3 prefix '{error.path.partition('/')[2]}' does not exist") from None

    def _listed_in(self, uri: str, name: str) -> list[Any]:
        document = read_json(text_of(self._get(uri), {}))
        if not isinstance(document, dict) or not isinstance(document.get(name), list):
            raise Fault.OTHER(f"{uri} does not hold a list named {name}")
        return document[name]

    def rows(self, uri: str) -> Iterator[Given]:
        for record in self._records(uri):
            if (row := self._row(record, uri)) is not None:
                yield row

    def _records(self, uri: str) -> Iterator[InputRecord]:
        data, options, fields = self._get(uri), self._options, list(self._fields.values())
        # Spark's _SUCCESS and a console's folder markers lie beside the data.
        if not data:
            return
        try:
            if "PARQUET" in options:
                rows = read_parquet(data, fields, fills="FILLRECORD" in options)
                yield from (InputRecord(number, "", texts) for number, texts in enumerate(rows, 1))
            elif "JSON" in options:
                yield from json_records(text_of(data, options), fields, self._json_paths(), options)
            else:
                yield from delimited_records(text_of(data, options), options)
        except SqlError as error:
            if error.fault is Fault.BAD_COPY and self._tolerates(self._errors + 1):
                raise UnsupportedError(f"loading the rest of {uri} after: {error.message(REDSHIFT)}") from None
            raise error.at(uri) from None

    def _json_paths(self) -> list[str] | None:
        mode = self._options["JSON"]
        if mode.lower() in ("", "auto", "auto ignorecase") or (mode == "noshred" and len(self._fields) == 1):
            return None
        if not mode.startswith("s3://"):
            raise UnsupportedError(f"JSON {mode!r}")
        paths = self._listed_in(mode, "jsonpaths")
        if len(paths) != len(self._fields):
            raise Fault.OTHER("Number of jsonpaths and the number of columns should match")
        return paths

    def _row(self, record: InputRecord, uri: str) -> Given | None:
        """None for a bad record that the options let pass."""
        missing = len(self._fields) - len(record.texts)
        if missing < 0 or (missing and "FILLRECORD" not in self._options):
            cause = "Extra column(s) found" if missing < 0 else "Delimiter not found"
            counts = f"the row has {len(record.texts)} columns and the table takes {len(self._fields)}"
            self._reject(Fault.BAD_COPY(f"{cause}: {counts}"), record, uri)
            return None
        row = {}
        for (at, field), text in zip(self._fields.items(), [*record.texts, *[""] * missing], strict=True):
            try:
                row[at] = loaded_value(text, field, self._options)
            except RefusedError as error:
                self._reject(error, record, uri, field, text or "")
                return None
        return row

    def _reject(
        self, error: SqlError, record: InputRecord, uri: str, field: Field | None = None, text: str = ""
    ) -> None:
        reason = error.message(REDSHIFT)
        if field and self._table.guessed:
            raise UnsupportedError(f"this load without the table's true types ({reason}); add its CREATE TABLE")
        column, type_name = (field.name, field.type.name) if field else ("", "")
        entry = self.query_id, self._context.now, uri, record.line, column, type_name, record.raw, text, reason
        self._context.session.store.state.load_errors.append(entry)
        self._errors += 1
        if not self._tolerates(self._errors):
            cause = f"{reason} (column {column})" if column else reason
            raise Fault.OTHER(
                f"Load into table '{self._table.name.table}' failed: {cause} in {uri}, line {record.line}."
                " Check 'stl_load_errors' system table for details."
            )

    def _tolerates(self, errors: int) -> bool:
        return "IGNOREALLERRORS" in self._options or errors < int(self._options.get("MAXERROR", 0))
