"""A column's type, from what a statement does with it, or else from its name."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from dagtest_sqlglot import exp
from msgspec.structs import replace

from dagtest.model.tables import Column
from dagtest.sql.guessing.uses import ColumnUse, Others, listed_columns, owner_of, sources_of
from dagtest.sql.trees.columns import typed_column

_BY_NAME = {
    r"(?i:(.*_)?(id|count|year))|.*[a-z]Id": "INTEGER",
    r"(?i:(.*_)?(at|time|timestamp|ts))|.*[a-z](At|Time)|(?i:.*timestamp.*)": "TIMESTAMP",
    r"(?i:(.*_)?(date|day|on|dt))|.*[a-z]Date": "DATE",
    r"(is|has)[_A-Z].*": "BOOLEAN",
}
_BY_TEXT = {r"\d{4}-\d\d-\d\d": "DATE", r"\d{4}-\d\d-\d\d[T ]\d.*": "TIMESTAMP"}
# By key, as the releases of sqlglot differ in their classes.
_TAKES = {
    "FLOAT": "sum avg mul div round abs safedivide floor ceil stddev neg",
    "STRING": "like ilike lower upper trim concat dpipe strtodate strtotime split substring length regexplike "
    "regexpextract regexpreplace startswith md5 md5digest parsejson groupconcat",
    "TIMESTAMP": "date timestamptrunc timestampdiff timestampadd timestampsub attimezone extract unixseconds",
    "DATE": "datediff dateadd datesub datetrunc lastday",
    "DATETIME": "datetimediff datetimeadd datetimesub datetimetrunc",
    "INTEGER": "unixtotime mod",
    "BOOLEAN": "where not and or countif logicaland logicalor",
}
_GIVES = {
    "FLOAT": "avg div safedivide round",
    "STRING": "lower upper trim concat dpipe substring timetostr jsonextractscalar regexpextract",
    "TIMESTAMP": "currenttimestamp timestamp timestamptrunc timestampadd timestampsub unixtotime strtotime",
    "DATE": "currentdate date datefromparts dateadd datesub datetrunc strtodate lastday",
    "DATETIME": "currentdatetime datetime datetimeadd datetimesub datetimetrunc",
    "INTEGER": "count countif rownumber rank length extract datediff timestampdiff",
    "BOOLEAN": "boolean eq neq gt gte lt lte is in not and or like",
}
_TAKES_JSON = re.compile(r"jsonb?_?(extract|contains|array_|each|object_keys|path_|typeof|set|to_record)")
_TAKEN = {key: kind for kind, keys in _TAKES.items() for key in keys.split()}
_GIVEN = {key: kind for kind, keys in _GIVES.items() for key in keys.split()}
_KEEPING_TYPE = (
    exp.Paren,
    exp.Alias,
    exp.Min,
    exp.Max,
    exp.Coalesce,
    exp.Nullif,
    exp.AnyValue,
    exp.Window,
    exp.Distinct,
)
_VALUES = (exp.Column, exp.Func, exp.Paren, exp.Distinct, exp.Binary, exp.Alias)
_PAIRING = (exp.Binary, exp.Between, exp.In, exp.Coalesce, exp.Greatest, exp.Least)


def by_name(name: str) -> Column:
    return Column(name, next((kind for pattern, kind in _BY_NAME.items() if re.fullmatch(pattern, name)), "STRING"))


def _called(node: exp.Expr) -> str:
    """The name of a function that sqlglot has no class for, or else the class's key."""
    return node.name.lower() if isinstance(node, exp.Anonymous) else node.key


def _is_taken_as_json(node: exp.Expr) -> bool:
    while isinstance(node.parent, exp.Paren):
        node = node.parent
    is_first = node.arg_key == "this" or (isinstance(node.parent, exp.Anonymous) and node.index == 0)
    return bool(node.parent and is_first and _TAKES_JSON.match(_called(node.parent)))


class Typing:
    def __init__(self, tree: exp.Expr, dialect: str, others: Others) -> None:
        self._dialect, self._others = dialect, others
        self._by_name: dict[str, list[exp.Expr]] = defaultdict(list)
        for column in tree.find_all(exp.Column):
            self._by_name[column.name.lower()].append(column)

    def column(self, name: str, uses: Sequence[ColumnUse]) -> Column | None:
        """None if the statement gives no hint. What is written to a column says more than what is done with it."""
        # Postgres's JSON operators take nothing else. The other engines' take text too.
        if self._dialect == "postgres" and any(_is_taken_as_json(use.node) for use in uses):
            return Column(name, "JSON")
        hints = [self._of(use.value) for use in uses if use.value] + [self._by_use(use.node) for use in uses]
        # A query may pass the column on to an outer one, under its name.
        found = next(filter(None, chain(hints, map(self._by_use, self._by_name[name.lower()]))), None)
        if found is None:
            return None
        # Text is also how dates are written, and a TIMESTAMP is often compared with a date in quotes.
        named = by_name(name)
        is_literal = found.name == "literal"
        if is_literal and (named.type, found.type) == ("TIMESTAMP", "DATE"):
            return named
        return replace(found, name=name, mode="REPEATED" if found.mode == "REPEATED" else "NULLABLE")

    def _by_use(self, node: exp.Expr) -> Column | None:
        parent = node.parent
        if parent is None or not isinstance(node, _VALUES):
            return None
        if isinstance(parent.parent, exp.Insert) and node.arg_key == "expressions" and not parent.is_star:
            return self._inserted_into(parent.parent, node.index or 0)
        if parent.key in ("concat", "dpipe") and self._dialect != "bigquery":
            return None  # These take any type.
        if parent.key in _TAKEN and (node.arg_key == "this" or not parent.key.startswith(("date", "time", "extract"))):
            return Column("", _TAKEN[parent.key])
        if isinstance(parent, exp.Extract) or (_called(parent) == "timezone" and node.index == 1):
            return Column("", "TIMESTAMP")
        if isinstance(parent, _PAIRING):
            others = [other for other in parent.iter_expressions() if other is not node]
            if any(isinstance(other, exp.Interval) for other in others):
                return Column("", "TIMESTAMP")
            if found := next(filter(None, map(self._of, others)), None):
                return found
        if isinstance(parent, exp.Add | exp.Sub):
            return self._by_use(parent) or (None if by_name(node.name).type != "STRING" else Column("", "FLOAT"))
        return self._by_use(parent) if isinstance(parent, _KEEPING_TYPE) else None

    def _inserted_into(self, insert: exp.Insert, position: int) -> Column | None:
        table = insert.this.this if isinstance(insert.this, exp.Schema) else insert.this
        columns = {column.name.lower(): column for column in self._others(table) or ()}
        names = [name.name.lower() for name in listed_columns(table)] or list(columns)
        return columns.get(names[position]) if position < len(names) else None

    def _of(self, value: exp.Expr | Column | None) -> Column | None:
        if value is None or isinstance(value, Column):
            return value
        if isinstance(value, exp.Cast):
            return typed_column("", value.to)
        if isinstance(value, exp.Literal):
            if not value.is_string:
                return Column("", "INTEGER" if value.is_int else "FLOAT")
            kinds = (kind for pattern, kind in _BY_TEXT.items() if re.fullmatch(pattern, value.name))
            return Column("literal", next(kinds, "STRING"))
        if isinstance(value, exp.Column):
            return self._existing(value)
        if isinstance(value, exp.AtTimeZone) or _called(value) == "timezone":
            return Column("", "TIMESTAMP")
        if value.key in _GIVEN:
            return Column("", _GIVEN[value.key])
        if isinstance(value, exp.Case):
            return self._of(value.args["ifs"][0].args["true"])
        if isinstance(value, exp.Subquery) and (select := value.find(exp.Select)):
            return self._of(select.expressions[0])
        if isinstance(value, exp.Sum):
            return self._of(value.this) or Column("", "FLOAT")
        return self._of(value.this) if isinstance(value, (*_KEEPING_TYPE, exp.Add, exp.Sub, exp.Mul, exp.Neg)) else None

    def _existing(self, column: exp.Column) -> Column | None:
        owner = owner_of(column)
        sources = [one for one in (sources_of(owner) if owner else ()) if column.table in ("", one.alias_or_name)]
        columns = (other for source in sources for other in self._others(source) or ())
        return next((other for other in columns if other.name.lower() == column.name.lower()), None)
