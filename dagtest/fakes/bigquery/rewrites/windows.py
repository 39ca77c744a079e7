"""Running and whole-partition aggregates in one pass. The evaluator would add up each row's frame from its start.

A first query gives each row's place and its own share of the aggregate. The call then looks up its result by place.
"""

import math
import operator
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import groupby
from typing import Any, NamedTuple

from dagtest.fakes.bigquery.rewrites.lookups import as_text, has_plain_context, in_context, json_literal
from dagtest.model.tables import Column
from dagtest.sql.googlesql import CatalogTable, Refused, SyntaxNode, Unsupported
from dagtest.sql.googlesql.edits import Pieces, fill, joined
from dagtest.sql.googlesql.types import type_sql
from dagtest.sql.googlesql.values import DECIMALS

_COMBINE: dict[str, Callable[[Any, Any], Any]] = {
    **dict.fromkeys(("SUM", "AVG", "COUNT", "COUNTIF"), operator.add),
    **dict.fromkeys(("MIN", "LOGICAL_AND"), min),
    **dict.fromkeys(("MAX", "LOGICAL_OR"), max),
}
_RANDOM = ("RAND", "GENERATE_UUID")
_SHARE = "{function} OVER (ROWS BETWEEN CURRENT ROW AND CURRENT ROW)"


class _Place(NamedTuple):
    number: int
    partition: int
    step: int
    """Rows of one step enter the frame together."""
    share: Any


class _Window(NamedTuple):
    name: str
    partition: list[SyntaxNode]
    steps: list[SyntaxNode]
    """What orders the steps within a partition."""
    by_row: bool
    """Whether each row is a step of its own, also among ties."""
    lag: int
    """By how many steps the frame ends before the row."""
    function: SyntaxNode

    @property
    def number(self) -> Pieces:
        """Ties are broken by the argument, so that both queries number the rows alike."""
        arguments = [one for one in self.function.arguments or () if self.by_row and one.kind != "Star"]
        return _over("ROW_NUMBER", [*self.partition, *self.steps, *arguments])

    @property
    def place(self) -> Pieces:
        step = self.number if self.by_row else _over("RANK", [*self.partition, *self.steps])
        parts = self.number, _over("RANK", self.partition), step, fill(_SHARE, function=self.function)
        return ["(", *joined(", ", parts), ")"]


class RunningAggregates:
    """A rewrite. `run` evaluates a form made of the statement's parts."""

    def __init__(self, statement: SyntaxNode, run: Callable[[Pieces], CatalogTable]) -> None:
        self._run = run
        self._done: dict[SyntaxNode, Pieces | None] = {}
        is_random = any(call.function.dotted.upper() in _RANDOM for call in statement.walk("FunctionCall"))
        calls = () if is_random else statement.walk("AnalyticFunctionCall")
        self.candidates = {call: window for call in calls if (window := _window(call))}

    def __call__(self, node: SyntaxNode) -> Pieces | None:
        if node in self.candidates and node not in self._done:
            select = _select(node)
            windows = {call: window for call, window in self.candidates.items() if _select(call) is select}
            # The first query holds the SELECT's list, and so these very calls.
            self._done |= {call: fill(_SHARE, function=window.function) for call, window in windows.items()}
            results: dict[SyntaxNode, Pieces] = {}
            with suppress(Refused, Unsupported):
                results = self._computed(select, windows)
            self._done |= {call: results.get(call) for call in windows}
        return self._done.get(node)

    def _computed(self, select: SyntaxNode, windows: dict[SyntaxNode, _Window]) -> dict[SyntaxNode, Pieces]:
        names = [f"_place{index}" for index in range(len(windows))]
        places = [[*window.place, f" AS {name}"] for name, window in zip(names, windows.values(), strict=True)]
        clauses = select.from_clause, select.where_clause, select.group_by, select.having, select.window_clause
        form = fill(
            "SELECT {names} FROM (SELECT {columns} {clauses})",
            names=", ".join(names),
            columns=joined(", ", [*select.select_list.children, *places]),
            clauses=joined(" ", filter(None, clauses)),
        )
        table, results = self._run(in_context(select, form)), {}
        for index, (call, window) in enumerate(windows.items()):
            column = table.columns[index].fields[-1]
            values = _totals(window, sorted(_Place(*row[index]) for row in table.rows), column)
            results[call] = fill(
                "CAST(JSON_VALUE({values}[{number} - 1]) AS {type})",
                values=json_literal([as_text(value, column) for value in values]),
                number=window.number,
                type=type_sql(column),
            )
        return results


def _totals(window: _Window, places: list[_Place], column: Column) -> Iterator[Any]:
    combine, is_count = _COMBINE[window.name], window.name.startswith("COUNT")
    for _, partition in groupby(places, lambda place: place.partition):
        total: Any = None
        count, results = 0, [0 if is_count else None] * window.lag
        for _, step in groupby(partition, lambda place: place.step):
            shares = [place.share for place in step]
            for share in (_exact(share, combine) for share in shares if share is not None):
                total, count = share if total is None else combine(total, share), count + 1
            results += [_rounded(total / count if count and window.name == "AVG" else total, column)] * len(shares)
        yield from results[: len(results) - window.lag]


def _exact(share: Any, combine: object) -> Any:
    if isinstance(share, float) and not math.isfinite(share):
        raise Unsupported("NaN or an infinity in a running aggregate")
    if combine is not operator.add:
        return share
    if not hasattr(share, "as_integer_ratio"):
        raise Unsupported("a running sum of intervals")
    return Fraction(share)


def _rounded(total: Any, column: Column) -> Any:
    if not isinstance(total, Fraction):
        return total
    quotient = DECIMALS.divide(total.numerator, total.denominator)
    return float(quotient) if column.type == "FLOAT" else quotient


def _over(function: str, order: list[SyntaxNode]) -> Pieces:
    return [f"{function}() OVER (ORDER BY ", *(joined(", ", order) or ["TRUE"]), ")"]


def _select(call: SyntaxNode) -> SyntaxNode:
    return next(outer for outer in call.ancestors() if outer.kind == "Select")


def _window(call: SyntaxNode) -> _Window | None:
    function = call.function
    if not function or function.function.dotted.upper() not in _COMBINE or function.distinct:
        return None
    if not _can_run_alone(call):
        return None
    partition, order, frame = _specification(call.window_spec, _select(call))
    name = function.function.dotted.upper()
    if frame is None:
        return _Window(name, partition, order, False, 0, function)
    start, end, by_row = frame.start_expr, frame.end_expr, frame.frame_unit == "ROWS"
    ending = end.boundary_type if end else "CURRENT_ROW"
    if start.boundary_type != "UNBOUNDED_PRECEDING":
        return None
    if ending == "UNBOUNDED_FOLLOWING":
        return _Window(name, partition, [], False, 0, function)
    if ending == "OFFSET_PRECEDING" and by_row and end.expression.text == "1":
        return _Window(name, partition, order, True, 1, function)
    return _Window(name, partition, order, by_row, 0, function) if ending == "CURRENT_ROW" else None


def _can_run_alone(call: SyntaxNode) -> bool:
    """In a subquery it may need the outer row. In QUALIFY, its names may be aliases, which the list cannot see."""
    around = list(call.ancestors())
    clause = next((outer for outer in around if outer.parent and outer.parent.kind in ("Select", "Query")), None)
    if not clause or clause.kind not in ("SelectList", "Qualify") or not has_plain_context(call):
        return False
    if any(outer.kind in ("ExpressionSubquery", "InExpression") and outer.query for outer in around):
        return False
    aliases = {column.alias.dotted.lower() for column in _select(call).select_list.children if column.alias}
    return clause.kind == "SelectList" or aliases.isdisjoint(name.dotted.lower() for name in call.walk("Identifier"))


def _specification(own: SyntaxNode, select: SyntaxNode) -> tuple[list[SyntaxNode], list[SyntaxNode], SyntaxNode | None]:
    """PARTITION BY, ORDER BY and the frame, with those of the named windows that it builds on."""
    named = {one.name.dotted.lower(): one.window_spec for one in select.items("window_clause")}
    chain = [own]
    while (base := chain[-1].base_window_name) and base.dotted.lower() in named:
        chain.append(named.pop(base.dotted.lower()))
    partition = [key for one in chain for key in one.items("partition_by")]
    order = [key for one in chain for key in one.items("order_by")]
    return partition, order, next((one.window_frame for one in chain if one.window_frame), None)
