"""MySQL's SELECT ... INTO OUTFILE, as on a server that shares the task's temporary folder."""

import re
import tempfile
from pathlib import Path

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.statements.files.delimited import FileLayout
from dagtest.fakes.databases.statements.files.load_data import read_layout
from dagtest.fakes.databases.statements.registry import Result
from dagtest.fakes.databases.translate.queries import query
from dagtest.fakes.databases.translate.scope import QueryScope
from dagtest.fakes.databases.values.show import shown_row


def into_file(reader: Reader, scope: QueryScope) -> Result | None:
    """None if the query has no such clause."""
    start = next((at for at in range(len(reader.tokens)) if reader.word(at) + reader.word(at + 1) == "INTOOUTFILE"), 0)
    if not start:
        return None
    reader.seek(start + 2)
    path, layout = Path(reader.string()).resolve(), read_layout(reader)
    clause = reader.since(start)
    rest = Reader(reader.text.replace(clause, " "), MYSQL)
    relation = query(rest.query(), scope)
    rest.finish()
    if not any(path.is_relative_to(Path(folder).resolve()) for folder in ("/tmp", tempfile.gettempdir())):
        raise UnsupportedError(f"writing {path}, which is on the server and not in a temporary folder")
    quoted = [
        type_.kind not in ("int", "decimal", "float", "bool") or "OPTIONALLY" not in clause.upper()
        for type_ in relation.types
    ]
    rows = [shown_row(row, relation.types, MYSQL) for row in scope.context.rows(relation)]
    lines = (layout.delimiter.join(_field(*cell, layout) for cell in zip(row, quoted, strict=True)) for row in rows)
    try:
        with path.open("x", encoding="utf-8", errors="surrogateescape", newline="") as file:
            file.writelines(line + layout.terminator for line in lines)
    except FileExistsError:
        raise Fault.FILE_EXISTS(path) from None
    return Result("SELECT", len(rows))


def _field(text: str | None, quoted: bool, layout: FileLayout) -> str:
    quote = layout.quote if quoted else ""
    if text is None:
        return "\\N" if layout.backslashes else "NULL"
    if layout.backslashes:
        special = re.escape(f"\\{quote or layout.delimiter[0]}{layout.terminator[0]}")
        text = re.sub(f"[{special}]", r"\\\g<0>", text).replace("\0", "\\0")
    return quote + text + quote
