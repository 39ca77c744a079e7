"""Postgres's COPY, to and from the client."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from dagtest.fakes.databases.errors import Fault, SqlError, UnsupportedError
from dagtest.fakes.databases.flavour import POSTGRES
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.statements.dml.insert import listed_positions
from dagtest.fakes.databases.statements.dml.writer import Given, Writer
from dagtest.fakes.databases.statements.files.delimited import Cell, FileLayout, decoded, postgres_escape
from dagtest.fakes.databases.statements.registry import Result, statement
from dagtest.fakes.databases.storage.tables import Row, Table
from dagtest.fakes.databases.translate.queries import query
from dagtest.fakes.databases.translate.scope import QueryScope
from dagtest.fakes.databases.translate.terms import StatementContext
from dagtest.fakes.databases.values.show import shown_row
from dagtest.fakes.databases.values.types import UNKNOWN, SqlType

_TEXT_OPTIONS = ("FORMAT", "DELIMITER", "NULL", "QUOTE", "ESCAPE", "ENCODING")
_FORCE_OPTIONS = ("FORCE_NOT_NULL", "FORCE NOT NULL", "FORCE_NULL", "FORCE NULL", "FORCE_QUOTE", "FORCE QUOTE")
_CSV_ONLY = {"QUOTE", "ESCAPE", "FORCE_NOT_NULL", "FORCE_NULL", "FORCE_QUOTE"}
_ENCODINGS = {"utf8": "utf-8", "latin1": "latin-1", "iso88591": "latin-1", "win1252": "cp1252", "windows1252": "cp1252"}
_END_OF_DATA = "\\."


@dataclass
class _Options:
    values: dict[str, str] = field(default_factory=dict)
    forced: dict[str, list[str]] = field(default_factory=dict)
    """The columns that each FORCE option lists."""

    @property
    def header(self) -> bool:
        return self.values.get("HEADER", "OFF") not in ("FALSE", "OFF", "0")

    @property
    def encoding(self) -> str:
        name = self.values.get("ENCODING", "utf8")
        if (encoding := _ENCODINGS.get(re.sub(r"[-_]", "", name.lower()))) is None:
            raise UnsupportedError(f"COPY in the encoding {name}")
        return encoding

    def forces(self, option: str, column: str) -> bool:
        return not {column, "*"}.isdisjoint(self.forced.get(option, ()))

    def layout(self) -> FileLayout:
        style, quote = self.values.get("FORMAT", "text").lower(), self.values.get("QUOTE", '"')
        if style not in ("csv", "text") or self.values.get("ESCAPE", quote) != quote:
            raise UnsupportedError("COPY in this format, or with an ESCAPE other than its QUOTE")
        if style == "text" and (wrong := _CSV_ONLY & {*self.values, *self.forced}):
            raise Fault.UNSUPPORTED(f"COPY {min(wrong).lower()} available only in CSV mode")
        delimiter = self.values.get("DELIMITER", "," if style == "csv" else "\t")
        if len(delimiter.encode()) != 1:
            raise Fault.UNSUPPORTED("COPY delimiter must be a single one-byte character")
        if style == "csv":
            return FileLayout(delimiter, quote, null=self.values.get("NULL", ""), quotes_anywhere=True)
        return FileLayout(delimiter, backslashes=True, null=self.values.get("NULL", "\\N"), escapes=postgres_escape)


@statement("COPY", "write", [POSTGRES])
def copy(reader: Reader, scope: QueryScope) -> Result:
    context = scope.context
    if reader.sees("("):
        relation = query(reader.expression(), scope)
        reader.expect("TO")
        return _copy_out(relation.names, relation.types, context.rows(relation), reader, context)
    parts = reader.dotted_name()
    names = reader.enclosed(reader.name) if reader.sees("(") else []
    inward = reader.expect("FROM", "TO") == "FROM"
    table = context.table(parts, reading=not inward)
    positions = listed_positions(table, names) or [at for at, own in enumerate(table.fields) if not own.computed]
    if inward:
        return _copy_in(table, positions, reader, context)
    if table.query is not None:
        raise Fault.WRONG_OBJECT(table.name.table, "table")
    fields = [table.fields[at] for at in positions]
    rows = [tuple(row[at] for at in positions) for row in table.rows.values()]
    return _copy_out([own.name for own in fields], [own.type for own in fields], rows, reader, context)


def _read_options(reader: Reader) -> _Options:
    """They stand in parentheses with commas between them or, as before Postgres 9, bare."""
    if not reader.accept("STDIN", "STDOUT"):
        raise UnsupportedError("COPY with a file on the server")
    reader.accept("WITH")
    options = _Options()
    if reader.sees("("):
        reader.enclosed(lambda: _read_option(reader, options, enclosed=True))
    else:
        while not reader.done:
            _read_option(reader, options, enclosed=False)
    reader.finish()
    return options


def _read_option(reader: Reader, options: _Options, *, enclosed: bool) -> None:
    if reader.sees("CSV" if enclosed else "FORMAT"):
        raise Fault.SYNTAX("write the format as CSV, or in parentheses as (FORMAT csv)")
    name = reader.expect("CSV", "HEADER", "FREEZE", *_FORCE_OPTIONS, *_TEXT_OPTIONS)
    if name == "CSV":
        options.values["FORMAT"] = "csv"
    elif name in _FORCE_OPTIONS:
        read_names = reader.enclosed if enclosed else reader.several
        options.forced[name.replace(" ", "_")] = ["*"] if reader.accept("*") else read_names(reader.name)
    elif name in _TEXT_OPTIONS:
        reader.accept("AS")
        options.values[name] = reader.take().text
    else:
        options.values[name] = reader.take().text.upper() if enclosed and not reader.sees(",", ")") else "ON"


def _copy_in(table: Table, positions: list[int], reader: Reader, context: StatementContext) -> Result:
    options = _read_options(reader)
    layout, encoding = options.layout(), options.encoding
    data = context.session.client.receive_file("", len(positions))
    # Other connections ran while the data came, so the table is looked up again.
    writer = Writer(context.table(table.name), context)
    rows = list(_rows(layout.rows(decoded(data, encoding)), positions, options, writer))
    writer.append(rows)
    return Result("COPY", len(rows))


def _rows(lines: Iterator[list[Cell]], positions: list[int], options: _Options, writer: Writer) -> Iterator[Given]:
    names, null = [writer.table.fields[at].name for at in positions], options.layout().null
    if options.header:
        header = [cell.text for cell in next(lines, [])]
        if options.values["HEADER"] == "MATCH" and header != names:
            raise Fault.BAD_COPY(f"the header line does not match the columns {', '.join(names)}")
    for number, cells in enumerate(lines, 2 if options.header else 1):
        if [cell.raw for cell in cells] == [_END_OF_DATA]:
            return
        try:
            if len(cells) > len(names):
                raise Fault.BAD_COPY("extra data after last expected column")
            if len(cells) < len(names):
                raise Fault.BAD_COPY(f'missing data for column "{names[len(cells)]}"')
            texts = (_text(cell, name, null, options) for cell, name in zip(cells, names, strict=True))
            yield {at: writer.stored(text, UNKNOWN, at) for at, text in zip(positions, texts, strict=True)}
        except SqlError as error:
            raise error.at(f"COPY {writer.table.name.table}, line {number}") from None


def _text(cell: Cell, column: str, null: str, options: _Options) -> str | None:
    if cell.quoted:
        return None if cell.text == null and options.forces("FORCE_NULL", column) else cell.text
    return None if cell.raw == null and not options.forces("FORCE_NOT_NULL", column) else cell.text


def _copy_out(
    names: list[str], types: list[SqlType], rows: list[Row], reader: Reader, context: StatementContext
) -> Result:
    options = _read_options(reader)
    if options.encoding != "utf-8":
        raise UnsupportedError("COPY TO in another encoding than UTF-8")
    layout, quoted = options.layout(), {at for at, name in enumerate(names) if options.forces("FORCE_QUOTE", name)}
    header = [layout.line(names)] if options.header else []
    lines = [layout.line(shown_row(row, types, POSTGRES), quoted) for row in rows]
    context.session.client.send_file(header + lines, len(names))
    return Result("COPY", len(rows))
