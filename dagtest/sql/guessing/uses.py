"""The places at which a statement names the columns of one table."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from dagtest_sqlglot import exp

from dagtest.model.tables import Column
from dagtest.sql.trees.parsing import start_of
from dagtest.sql.trees.scopes import is_column

Others = Callable[[exp.Expr], Sequence[Column] | None]
"""The columns of another table of the statement, if it exists."""

_OWNERS = (exp.Select, exp.Update, exp.Delete, exp.Merge)
_AFTER_SELECT = (exp.Group, exp.Order, exp.Having, exp.Qualify)


class ColumnUse(NamedTuple):
    path: list[str]
    """From the table to a column, or to one of its fields."""
    node: exp.Expr
    value: exp.Expr | Column | None = None
    """What the statement writes to it, or joins it with."""

    @property
    def is_unnested(self) -> bool:
        parent = self.node.parent
        return isinstance(parent, exp.Unnest | exp.Explode | exp.ArraySize) or isinstance(self.node, exp.Table)


def sources_of(owner: exp.Expr) -> list[exp.Expr]:
    """The tables, subqueries and UNNESTs of one query or DML statement."""
    return [
        node
        for node in _own_nodes(owner)
        if isinstance(node, exp.Table | exp.Unnest | exp.Lateral) or _is_derived(node)
    ]


def owner_of(node: exp.Expr) -> exp.Expr | None:
    owner = node.find_ancestor(*_OWNERS)
    # The UPDATE of a MERGE has no tables of its own.
    return owner.find_ancestor(exp.Merge) if owner and isinstance(owner.parent, exp.When) else owner


def _is_derived(node: exp.Expr) -> bool:
    return isinstance(node, exp.Subquery) and (isinstance(node.parent, exp.From | exp.Join) or node.arg_key == "using")


def _own_nodes(owner: exp.Expr) -> Iterator[exp.Expr]:
    return owner.walk(prune=lambda node: node is not owner and isinstance(node, exp.Query | exp.With))


class ColumnUses:
    def __init__(self, tree: exp.Expr, dialect: str, others: Others) -> None:
        self._tree, self._dialect, self._others = tree, dialect, others
        self._seen: set[int] = set()

    def of(self, tables: Sequence[exp.Expr]) -> list[ColumnUse]:
        found = (use for table in tables for use in (*self._written(table), *self._read(table)))
        return [self._spelt(use) for use in sorted(found, key=lambda use: start_of(use.node))]

    def by_position(self, table: exp.Expr) -> list[ColumnUse] | None:
        """The columns that an INSERT with no list of them fills."""
        insert = table.parent
        if not isinstance(insert, exp.Insert) or listed_columns(table) or not (values := self._values(insert)):
            return None
        names = [value.name if isinstance(value, Column) else _output_name(value) for value in values]
        return [
            self._spelt(
                ColumnUse([name if name and name not in names[:index] else f"column_{index + 1}"], table.this, value)
            )
            for index, (name, value) in enumerate(zip(names, values, strict=True))
        ]

    def _spelt(self, use: ColumnUse) -> ColumnUse:
        """Postgres folds a name that has no quotes."""
        is_quoted = any(name.quoted for name in use.node.find_all(exp.Identifier) if name.name == use.path[0])
        folds = self._dialect == "redshift" or (self._dialect == "postgres" and not is_quoted)
        return use._replace(path=[part.lower() for part in use.path]) if folds else use

    def _values(self, insert: exp.Expr) -> list[exp.Expr | Column]:
        source = insert.expression
        if isinstance(source, exp.Values):
            return list(source.expressions[0].expressions)
        select = source and source.find(exp.Select)
        values: list[exp.Expr | Column] = []
        for item in select.expressions if select else ():
            if not item.is_star:
                values.append(item)
            elif select and all(columns := [self._others(source) for source in sources_of(select)]):
                values += [column for own in columns for column in own or ()]
            else:
                return []
        return values

    def _written(self, table: exp.Expr) -> Iterator[ColumnUse]:
        insert = table.parent.parent if isinstance(table.parent, exp.Schema) else table.parent
        if isinstance(insert, exp.Merge) and table.arg_key == "this":
            for action in insert.find_all(exp.Insert):
                if isinstance(action.this, exp.Tuple) and action.expression:
                    yield from _paired(action.this.expressions, action.expression.expressions)
        elif isinstance(insert, exp.Insert):
            yield from _paired(listed_columns(table), self._values(insert))
            clauses = filter(None, map(insert.args.get, ("conflict", "returning")))
            names = (name for clause in clauses for name in clause.find_all(exp.Column) if not name.is_star)
            yield from (ColumnUse([name.name], name) for name in names)
        elif isinstance(table.parent, exp.Schema):
            yield from _paired(listed_columns(table), [])
        elif isinstance(table.parent, exp.Index):
            yield from (ColumnUse([name.name], name) for name in table.parent.find_all(exp.Column))

    def _read(self, source: exp.Expr) -> Iterator[ColumnUse]:
        owner = owner_of(source)
        if owner is None or id(source) in self._seen:
            return
        self._seen.add(id(source))
        sources, alias = sources_of(owner), source.alias_or_name.lower()
        for node in owner.find_all(exp.Column, exp.Join, exp.Table):
            is_own = owner_of(node) is owner
            if isinstance(node, exp.Join):
                yield from (self._joined(name, sources) for name in node.args.get("using") or () if is_own)
                continue
            path = [part.name for part in node.parts]  # type: ignore[attr-defined]
            if node is source or node.is_star or (isinstance(node, exp.Column) and not is_column(node)):
                continue
            qualifier = next((index for index, part in enumerate(path[:-1]) if part.lower() == alias), None)
            if qualifier is not None and (isinstance(node, exp.Column) or (qualifier == 0 and source.alias)):
                if is_own or not _has_alias(owner_of(node), alias):
                    yield from self._with_elements(ColumnUse(path[qualifier + 1 :], node), owner)
            elif is_own and isinstance(node, exp.Column) and self._takes(source, sources, node, owner):
                yield from self._with_elements(ColumnUse(path, node), owner)
        if isinstance(owner, exp.Select) and _selects_all(owner, alias):
            yield from self._through_star(owner)

    def _joined(self, name: exp.Expr, sources: list[exp.Expr]) -> ColumnUse:
        return ColumnUse([name.name], name, next(filter(None, (self._column(one, name.name) for one in sources)), None))

    def _column(self, source: exp.Expr, name: str) -> Column | None:
        return next((column for column in self._others(source) or () if column.name.lower() == name.lower()), None)

    def _takes(self, source: exp.Expr, sources: list[exp.Expr], column: exp.Column, owner: exp.Expr) -> bool:
        """A bare name that no other source has is given to the first one that may have it."""
        name = column.parts[0].name.lower()
        if (
            isinstance(column.parent, exp.EQ)
            and isinstance(column.parent.parent, exp.Update)
            and column.arg_key == "this"
        ):
            return source is owner.this
        if isinstance(column.parent, exp.Tuple) and isinstance(column.parent.parent, exp.Insert):
            return (source is owner.this) == (column.parent.arg_key == "this")
        if len(column.parts) > 1 and self._dialect != "bigquery":
            return False
        aliases = {item.alias.lower() for item in owner.expressions}
        if name in aliases and column.find_ancestor(*_AFTER_SELECT, exp.Select) is not owner:
            return False
        if any(name in self._names(other) for other in sources if other is not source) or name == source.alias.lower():
            return False
        return source is next((one for one in sources if one is source or self._is_open(one)), None)

    def _query_of(self, source: exp.Expr) -> exp.Expr | None:
        if isinstance(source, exp.Subquery):
            return source.find(exp.Select)
        entries = self._tree.find_all(exp.CTE) if isinstance(source, exp.Table) and not source.db else ()
        return next(
            (entry.this.find(exp.Select) for entry in entries if entry.alias.lower() == source.name.lower()), None
        )

    def _names(self, source: exp.Expr, above: tuple[int, ...] = ()) -> set[str]:
        query = self._query_of(source)
        names = [_output_name(item) for item in query.expressions] if query else []
        if not query:
            names += [*(column.name for column in self._others(source) or ()), *self._stated[source.name.lower()]]
        elif id(query) not in above:
            starred = (one for one in sources_of(query) if _selects_all(query, one.alias_or_name.lower()))
            names += [name for one in starred for name in self._names(one, (*above, id(query)))]
        offset = source.args.get("offset")
        extra = [offset.name] if isinstance(offset, exp.Identifier) else []
        return {name.lower() for name in (*names, *extra, source.alias_or_name, *source.alias_column_names)}

    @cached_property
    def _stated(self) -> defaultdict[str, set[str]]:
        """By a table's name, the columns that can be no other's: those with its alias, or of a query on it alone."""
        stated: defaultdict[str, set[str]] = defaultdict(set)
        for owner in self._tree.find_all(*_OWNERS):
            sources = sources_of(owner)
            tables = {one.alias_or_name.lower(): one.name.lower() for one in sources if isinstance(one, exp.Table)}
            if len(sources) == 1 and tables:
                tables[""] = sources[0].name.lower()
            for node in _own_nodes(owner):
                if isinstance(node, exp.Column) and (table := tables.get(node.table.lower())):
                    stated[table].add(node.name)
        return stated

    def _is_open(self, source: exp.Expr) -> bool:
        if query := self._query_of(source):
            return any(item.is_star for item in query.expressions)
        return isinstance(source, exp.Table) and isinstance(source.this, exp.Identifier) and not self._others(source)

    def _with_elements(self, use: ColumnUse, owner: exp.Expr) -> Iterator[ColumnUse]:
        """The fields that are taken from the alias of an UNNEST are the array's."""
        yield use
        holder = use.node if isinstance(use.node, exp.Table) else use.node.parent
        if use.is_unnested and holder and self._dialect == "bigquery":
            aliases = {name.lower() for name in (holder.alias, *holder.alias_column_names)}
            for column in owner.find_all(exp.Column):
                first, *fields = (part.name for part in column.parts)
                if fields and first.lower() in aliases and not column.is_star:
                    yield ColumnUse([*use.path, *fields], column)

    def _through_star(self, select: exp.Select) -> Iterator[ColumnUse]:
        """What an outer query takes from a SELECT * comes from the table."""
        added = {_output_name(item).lower() for item in select.expressions}
        readers = [node for node in self._tree.find_all(exp.Table, exp.Subquery) if self._query_of(node) is select]
        for reader in filter(lambda node: isinstance(node, exp.Table) or _is_derived(node), readers):
            yield from (use for use in self._read(reader) if use.path[0].lower() not in added)


def listed_columns(table: exp.Expr) -> list[exp.Expr]:
    if isinstance(table.parent, exp.Schema):
        return [name for name in table.parent.expressions if isinstance(name, exp.Identifier)]
    return list(table.args["alias"].columns) if table.args.get("alias") else []


def _paired(names: Sequence[exp.Expr], values: Sequence[exp.Expr | Column]) -> Iterator[ColumnUse]:
    for index, name in enumerate(names):
        yield ColumnUse([name.name], name, values[index] if len(values) == len(names) else None)


def _output_name(item: exp.Expr) -> str:
    return item.alias_or_name if isinstance(item, exp.Alias | exp.Column) else ""


def _has_alias(owner: exp.Expr | None, alias: str) -> bool:
    return bool(owner and any(source.alias_or_name.lower() == alias for source in sources_of(owner)))


def _selects_all(select: exp.Expr, alias: str) -> bool:
    stars = (item for item in select.expressions if isinstance(item, exp.Star | exp.Column) and item.is_star)
    return any(isinstance(star, exp.Star) or star.text("table").lower() == alias for star in stars)
