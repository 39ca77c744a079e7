"""Making the tables that a statement needs and nobody supplied."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from dagtest.fakes.bigquery.queries import information_schema
from dagtest.model.tables import Column
from dagtest.sql import googlesql
from dagtest.sql.googlesql import Refused, SyntaxNode

if TYPE_CHECKING:
    from dagtest.fakes.bigquery.queries.session import QuerySession


def supply_tables(session: QuerySession, node: SyntaxNode) -> None:
    """Those with a real schema come first, so that no column of theirs is guessed to be another table's."""
    warehouse = session.warehouse
    if warehouse.stage.settings is None or node.kind in ("CreateProcedureStatement", "CreateSchemaStatement"):
        return

    def columns_of(written: str) -> Sequence[Column] | None:
        with suppress(Refused):
            return table.columns if (table := warehouse.find(session.name(written))) else None
        return None

    names = []
    for path, _ in googlesql.references(node):
        # Running the statement reports a name that is not valid.
        with suppress(Refused):
            names.append(session.name(path.dotted))
    names = [name for name in dict.fromkeys(names) if not information_schema.serves(name)]
    for name in names:
        warehouse.supply(name)
    for name in names:
        warehouse.supply(name, node.text, columns_of)
