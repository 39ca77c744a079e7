"""COPY, UNLOAD and LOAD DATA, whose many options sqlglot does not know."""

import re
from typing import NamedTuple

from dagtest.model.tables import Mode
from dagtest.sql.text.lexer import Token, unquote
from dagtest.sql.text.statements import Statement

_NAME = r"\S+ (?:\. \S+ )*"
_COPY_TABLE = re.compile(rf"^ COPY (?!\()({_NAME})(?:\( [^()]*\) )?(?:FROM|TO) ")
_COPY_PLACE = re.compile(r" (?:FROM|TO) (') ")
_COPY_OUT = re.compile(rf"^ COPY {_NAME}(?:\( [^()]*\) )?TO ")
_LOAD_TABLE = re.compile(rf"^ LOAD (?:DATA|XML) .*? INTO TABLE ({_NAME})")
_COPY_INTO = re.compile(r"^ COPY INTO (?!['@])(\S)")
_COPY_FROM_TABLE = re.compile(r"^ COPY INTO ['@].*? FROM (?:\( SELECT .*? FROM )?(?![('])(\S)")
_BY_NAME = re.compile(r" (?:JSON|AVRO|MANIFEST|PARTITION BY) ")
_UNLOAD = re.compile(r"^ UNLOAD \( (') \) TO ' ")


class Transfer(NamedTuple):
    table: list[str] | None = None
    table_offset: int = 0
    mode: Mode = "read"
    place: Token | None = None
    """The string that names the file or the S3 prefix."""
    query: Token | None = None
    columns: tuple[str, ...] = ()
    is_positional: bool = True
    """False for the formats whose fields are matched by name."""

    @property
    def s3_uri(self) -> str | None:
        return uri if self.place and (uri := unquote(self.place)).startswith("s3://") else None


def find_transfer(statement: Statement) -> Transfer | None:
    tokens, is_positional = statement.tokens, not _BY_NAME.search(statement.outline)
    if (index := statement.find(_UNLOAD)) is not None:
        return Transfer(place=tokens[index + 3], query=tokens[index], is_positional=is_positional)
    if (index := statement.find(_COPY_INTO)) is not None:
        return Transfer(statement.name_at(index), tokens[index].start, "append")
    if (index := statement.find(_COPY_FROM_TABLE)) is not None:
        return Transfer(statement.name_at(index), tokens[index].start, "read")
    if (index := statement.find(_LOAD_TABLE)) is not None:
        return Transfer(statement.name_at(index), tokens[index].start, "append")
    if (index := statement.find(_COPY_TABLE)) is None:
        return None
    place = statement.find(_COPY_PLACE)
    mode: Mode = "read" if _COPY_OUT.match(statement.outline) else "append"
    table, file = statement.name_at(index), None if place is None else tokens[place]
    listed = tokens[index + 2 * len(table) : (place or 2) - 2 : 2]
    return Transfer(table, tokens[index].start, mode, file, None, tuple(map(unquote, listed)), is_positional)
