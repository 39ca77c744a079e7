"""MySQL's prepared statements, which run as text with their values written in."""

import itertools

from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.wire.mysql_values import parameter_literal
from dagtest.fakes.databases.wire.stream import MessageBody
from dagtest.sql.text.lexer import tokenize


class Prepared:
    def __init__(self, sql: str) -> None:
        marks = [token.start for token in tokenize(sql, MYSQL.value) if token.text == "?"]
        self.parameter_count = len(marks)
        self._pieces = [sql[start + 1 : end] for start, end in itertools.pairwise([-1, *marks, len(sql)])]
        self._types: list[tuple[int, int]] = []

    def bound(self, body: MessageBody) -> str:
        """The statement with the values of one execution. A client sends their types only when they change."""
        nulls = int.from_bytes(body.read((self.parameter_count + 7) // 8), "little")
        if self.parameter_count and body.read(1) == b"\1":
            self._types = [body.unpack("BB") for _ in range(self.parameter_count)]
        sql = self._pieces[0]
        for at, piece in enumerate(self._pieces[1:]):
            if nulls >> at & 1:
                sql += "NULL"
            else:
                code, unsigned = self._types[at]
                sql += parameter_literal(body, code, bool(unsigned))
            sql += piece
        return sql
