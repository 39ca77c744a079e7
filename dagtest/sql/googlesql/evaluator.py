"""Running queries on GoogleSQL's reference evaluator."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from dagtest.model.tables import Column
from dagtest.sql.googlesql import protos, refusals, runtime, types, values
from dagtest.sql.googlesql.binding import Binding
from dagtest.sql.googlesql.edits import Pieces, Rewrite
from dagtest.sql.googlesql.errors import Failed, Unsupported
from dagtest.sql.googlesql.scope import CatalogScope, CatalogTable, Row
from dagtest.sql.googlesql.syntax import SyntaxNode

_EXTRA_REWRITES = ("INLINE_SQL_FUNCTIONS", "INLINE_SQL_TVFS", "INLINE_SQL_UDAS")
_REWORDED = {"More than one element": "Scalar subquery produced more than one element"}
# Limits of the evaluator, which it reports in the same way as faults in the data.
_OWN_LIMIT = re.compile(r"Cannot generate arrays|invalid collation name 'und|Out of memory|larger than|U_\w+_ERROR")


@dataclass(frozen=True)
class Evaluator:
    """Each method runs a `form`: SQL made of the parts of `node`, which may also use `tables` by their names.

    A fault in the data is Failed. Any other is Unsupported, as it may lie in the form: analyse `node` to find out.
    """

    scope: CatalogScope
    rewrite: Rewrite
    now: datetime
    time_zone: str
    seconds: float
    """After this long, TimeoutError."""

    def query(self, node: SyntaxNode, form: Pieces, tables: Mapping[str, CatalogTable]) -> CatalogTable:
        response = self._run("EvaluateQuery", node, form, tables)
        columns = [types.from_proto(column.name, column.type) for column in response.prepared.columns]
        return CatalogTable(columns, rows=_decode(columns, response.content.table_data.row))

    def insert(self, node: SyntaxNode, form: Pieces, name: str, target: CatalogTable) -> list[Row]:
        """The rows that an INSERT into the empty table `name` makes."""
        response = self._run("EvaluateModify", node, form, {name: target})
        return _decode([*target.columns, *target.pseudo_columns], response.content)

    def _run(self, method: str, node: SyntaxNode, form: Pieces, tables: Mapping[str, CatalogTable]) -> Any:
        refusals.check_syntax(node)
        binding = Binding(self.scope, self.rewrite)
        for name, table in tables.items():
            binding.add_table(name, table)
        request = protos.message(f"local_service.{method}Request", sql=binding.bind(node, form).text)
        request.options.CopyFrom(binding.options)
        request.options.default_timezone = self.time_zone
        request.options.enabled_rewrites.extend(_rewrites())
        for name, (column, data) in binding.parameters.items():
            values.encoder(column)(request.params.add(name=name).value, data)
        for name, table in binding.tables.items():
            _encode(table, request.table_content[name].table_data)
        try:
            with runtime.clocked(self.now, self.seconds):
                return _call(method, request, binding)
        except runtime.Status as status:
            message = binding.restore_names(status.message)
            if status.code == runtime.OUT_OF_RANGE and not _OWN_LIMIT.search(message):
                raise Failed(_REWORDED.get(message, message)) from None
        raise Unsupported(message)


def _call(method: str, request: Any, binding: Binding) -> Any:
    """A catalog is kept for later statements, unless it holds data."""
    response_type = f"local_service.{method}Response"
    if binding.tables or binding.catalog.constant:
        request.simple_catalog.CopyFrom(binding.catalog)
        return runtime.call(method, request, response_type)
    with runtime.registered(binding.catalog.SerializeToString()) as catalog_id:
        request.registered_catalog_id = catalog_id
        return runtime.call(method, request, response_type)


@cache
def _rewrites() -> list[int]:
    request = protos.message("local_service.AnalyzerOptionsRequest")
    defaults = runtime.call("GetAnalyzerOptions", request, "AnalyzerOptionsProto").enabled_rewrites
    numbers = protos.enum_numbers("ResolvedASTRewrite")
    return sorted({*defaults, *(numbers[f"REWRITE_{name}"] for name in _EXTRA_REWRITES)})


def _encode(table: CatalogTable, data: Any) -> None:
    data.SetInParent()
    encoders = [values.encoder(column) for column in (*table.columns, *table.pseudo_columns)]
    add_row = data.row.add
    for row in table.rows:
        add_cell = add_row().cell.add
        for encode, value in zip(encoders, row, strict=True):
            encode(add_cell(), value)


def _decode(columns: Sequence[Column], rows: Any) -> list[Row]:
    decoders = [values.decoder(column) for column in columns]
    return [tuple([decode(cell) for decode, cell in zip(decoders, row.cell, strict=True)]) for row in rows]
