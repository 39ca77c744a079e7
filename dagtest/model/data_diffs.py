"""How the data that a DAG writes differs between two commits."""

from typing import Any, Literal

from msgspec import Struct


class RowDiff(Struct):
    """A row's cells, in the order of `DataDiff.columns`. An added row has no `before`, a removed one no `after`."""

    before: list[Any] | None
    after: list[Any] | None


class DataDiff(Struct, kw_only=True):
    """One table or object, as one DAG's run leaves it. An object is a table of one column, `line`."""

    dag: str
    env: str
    uri: str
    outcome: Literal["same", "changed", "added", "removed", "not_compared"]
    """`added` and `removed` mean that only one of the commits writes it."""
    notes: list[str] = []
    """Why it was not compared, or what the comparison leaves out or rests on."""
    columns: list[str] = []
    """Those of both commits."""
    added_columns: list[str] = []
    removed_columns: list[str] = []
    changed_columns: list[str] = []
    """Those whose value differs in a changed row."""
    rows_before: int = 0
    rows_after: int = 0
    added_rows: int = 0
    removed_rows: int = 0
    changed_rows: int = 0
    rows: list[RowDiff] = []
    """The first of the rows that differ."""
