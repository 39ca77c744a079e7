"""Which ids InnoDB gives to the rows of one statement, and which it loses."""

from dataclasses import replace

from dagtest.fakes.databases.statements.dml.writer import Writer
from dagtest.fakes.databases.storage.tables import Row


class AutoIncrement:
    """The writer draws an id for every row. A row that is not inserted leaves its id to the next one."""

    def __init__(self, writer: Writer) -> None:
        self._writer, self._drawn = writer, writer.generated_ids
        self._at = next((at for at, field in enumerate(writer.table.fields) if field.sequence), 0)
        self._seen = self._used = self._asked = 0

    def numbered(self, row: Row) -> Row:
        if self._seen == len(self._drawn) or row[self._at] != self._drawn[self._seen]:
            return row
        self._seen, self._asked = self._seen + 1, self._used + 1
        return (*row[: self._at], self._drawn[self._used], *row[self._at + 1 :])

    def note_inserted(self, row: Row) -> None:
        if self._asked > self._used and row[self._at] == self._drawn[self._used]:
            self._used += 1

    def reserve_in_bulk(self) -> None:
        """Not knowing how many rows will come, InnoDB reserves 1, 2, 4, ... ids as it needs them."""
        if not self._drawn:
            return
        counters = self._writer.context.session.store.state.counters
        (sequence,) = self._writer.table.sequences
        following = self._drawn[0] + 2 ** self._asked.bit_length() - 1
        if self._drawn[0] + len(self._drawn) != counters[sequence].next:
            # Some rows brought ids of their own.
            following = max(following, counters[sequence].next)
        counters[sequence] = replace(counters[sequence], next=following)

    def insert_id(self, written: list[Row]) -> int:
        """LAST_INSERT_ID() takes the first generated id. The client is also told of an explicit one."""
        if self._used:
            self._writer.context.session.last_results["last_insert_id"] = self._drawn[0]
            return self._drawn[0]
        return max(written[-1][self._at], 0) if written and self._writer.table.sequences else 0
