"""MySQL's LOAD DATA LOCAL."""

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.statements.dml.assignments import Assignment, read_assignments
from dagtest.fakes.databases.statements.dml.upsert import OnConflict, Upsert
from dagtest.fakes.databases.statements.dml.writer import Given, Writer
from dagtest.fakes.databases.statements.files.delimited import Cell, FileLayout, decoded
from dagtest.fakes.databases.statements.registry import Result, statement
from dagtest.fakes.databases.translate.scope import Entry, QueryScope, translate
from dagtest.fakes.databases.translate.sources import given_rows
from dagtest.fakes.databases.translate.terms import column
from dagtest.fakes.databases.values.types import TEXT


@statement("LOAD", "write", [MYSQL])
def load_data(reader: Reader, scope: QueryScope) -> Result:
    """With LOCAL, the server cannot stop the client, so bad values are adjusted and duplicates skipped."""
    context = scope.context
    if not reader.accept("DATA LOCAL INFILE"):
        raise UnsupportedError("LOAD DATA from a file on the server; use LOCAL")
    path, replaces = reader.string(), reader.accept("REPLACE", "IGNORE") == "REPLACE"
    reader.expect("INTO TABLE")
    table = context.table(reader.dotted_name())
    layout, skipped = read_layout(reader), 0
    if reader.accept("IGNORE"):
        skipped = reader.integer()
        reader.expect("LINES", "ROWS")
    targets = [field.name for field in table.fields]
    if reader.sees("("):
        targets = reader.enclosed(lambda: reader.accept("@") + reader.name())
    assignments = read_assignments(reader) if reader.accept("SET") else []
    reader.finish()
    lines = list(layout.rows(decoded(context.session.client.receive_file(path, len(targets)))))[skipped:]
    context.strict = False
    writer = Writer(context.table(table.name), context, lenient=True)
    texts = [[_text(cell, layout) for cell in cells[: len(targets)]] for cells in lines]
    positions = {number: table.position(name) for number, name in enumerate(targets) if not name.startswith("@")}
    rows = [
        {at: writer.stored(row[number], TEXT, at) for number, at in positions.items() if number < len(row)}
        for row in texts
    ]
    if assignments and rows:
        _assign(assignments, targets, texts, rows, writer)
    upsert = Upsert(writer, OnConflict([key for key in table.keys if key.unique], replaces), "", scope)
    upsert.add_all([(row, ()) for row in writer.completed(rows)], in_bulk=True)
    writer.finish("modify" if replaces else "append")
    return Result("LOAD", upsert.count)


def read_layout(reader: Reader) -> FileLayout:
    layout = FileLayout("\t", backslashes=True, terminator="\n")
    if reader.accept("CHARACTER SET") and not reader.take().text.lower().startswith("utf8"):
        raise UnsupportedError("LOAD DATA in another character set than UTF-8")
    if reader.accept("FIELDS", "COLUMNS"):
        while option := reader.accept("TERMINATED BY", "OPTIONALLY ENCLOSED BY", "ENCLOSED BY", "ESCAPED BY"):
            value = reader.string()
            if option == "TERMINATED BY":
                layout.delimiter = value
            elif option != "ESCAPED BY":
                layout.quote = value
            else:
                layout.backslashes = value == "\\"
    if reader.accept("LINES TERMINATED BY"):
        layout.terminator = reader.string()
    if not (layout.delimiter and layout.terminator):
        raise UnsupportedError("LOAD DATA of fixed-width rows")
    return layout


def _text(cell: Cell, layout: FileLayout) -> str | None:
    null = (cell.raw == "\\N" and layout.backslashes) or (cell.raw == "NULL" and layout.quote)
    return None if null else cell.text


def _assign(
    assignments: list[Assignment], targets: list[str], texts: list[list[str | None]], rows: list[Given], writer: Writer
) -> None:
    """A SET expression sees each variable as a column of the file."""
    context = writer.context
    variables = [Entry(name, column(f"f.c{at}", TEXT), None, True) for at, name in enumerate(targets) if name[0] == "@"]
    scope = QueryScope(context, entries=variables)
    padded = [tuple(row + [None] * (len(targets) - len(row))) for row in texts]
    for assignment in assignments:
        node = assignment.value or exp.Null()
        if node.find(exp.Column):
            raise UnsupportedError("a column in the SET clause of LOAD DATA")
        term, at = translate(node, scope), writer.table.position(assignment.target[-1])
        values = context.select([term], f"FROM {given_rows([TEXT] * len(targets), padded, 'f')} ORDER BY f.id")
        for row, (value,) in zip(rows, values, strict=True):
            row[at] = writer.stored(value, term.type, at)
