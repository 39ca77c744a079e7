"""FROM clauses: tables, subqueries and joins."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from dagtest_sqlglot import exp

from dagtest.fakes.databases.catalog.listing import system_table
from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import POSTGRES, REDSHIFT
from dagtest.fakes.databases.storage.physical import rows_query
from dagtest.fakes.databases.storage.tables import Row, Table
from dagtest.fakes.databases.translate.coercion import as_condition, in_zone, typed, unify
from dagtest.fakes.databases.translate.comparing import compare
from dagtest.fakes.databases.translate.rowsets import ROWSETS, json_table, rowset
from dagtest.fakes.databases.translate.scope import Entry, QueryScope, RowSource, allow_only, translate, unsupported
from dagtest.fakes.databases.translate.strictness import check_full_join
from dagtest.fakes.databases.translate.terms import ColumnOrigin, Relation, StatementContext, Term, column, select_list
from dagtest.fakes.databases.values.types import SqlType

Query = Callable[[exp.Expr, QueryScope], Relation]


def table_parts(node: exp.Expr, scope: QueryScope) -> list[str]:
    return [scope.name(part) for key in ("catalog", "db", "this") if (part := node.args.get(key))]


def table_entries(table: Table, source: RowSource, context: StatementContext) -> list[Entry]:
    entries = []
    for at, field in enumerate(table.fields):
        term = column(f"{source.alias}.c{at}", field.type, ColumnOrigin(source.name, field))
        if field.type.name == "timestamp":
            term = in_zone(term, context, from_utc=True)
        entries.append(Entry(field.name, term, source, table.any_case))
    return entries


def scan(table: Table, name: str, scope: QueryScope) -> str:
    """Bring a stored table into scope. InnoDB returns rows in key order, the others as they were inserted."""
    context = scope.context
    source = RowSource(name, context.alias(), table)
    scope.entries += table_entries(table, source, context)
    keys = [f"c{at}, " for at in table.positions(table.primary_key)] if context.mysql else []
    return f"(SELECT * FROM {context.session.store.duck.mirror(table)} ORDER BY {''.join(keys)}id) {source.alias}"


def given_rows(types: Sequence[SqlType], rows: Iterable[Row], alias: str) -> str:
    return f"({rows_query(enumerate(rows), types)}) {alias}"


class SourceTranslator:
    """Adds the columns of each source to a scope, and gives the SQL that reads them."""

    def __init__(self, scope: QueryScope, query: Query) -> None:
        self._scope, self._query = scope, query
        self._context: StatementContext = scope.context

    def joined(self, first: exp.Expr, joins: Sequence[exp.Expr] = ()) -> str:
        start = len(self._scope.entries)
        sql = self._source(first)
        for join in [*(first.args.get("joins") or ()), *joins]:
            if join.meta.get("comma"):
                # A comma binds less tightly than JOIN.
                start = len(self._scope.entries)
                sql += ", " + self.joined(join.this)
            else:
                sql += self._join(join, start)
        return sql

    def _nested(self, node: exp.Expr) -> str:
        return f"({self.joined(node)})" if node.args.get("joins") else self._source(node)

    def _join(self, join: exp.Expr, start: int) -> str:
        allow_only(join, "this", "side", "kind", "method", "on", "using")
        scope, side, kind = self._scope, join.text("side").upper(), join.text("kind").upper()
        if kind not in ("", "INNER", "OUTER", "CROSS", "STRAIGHT_JOIN") or join.text("method") not in ("", "NATURAL"):
            raise unsupported(join, scope)
        if side == "FULL" and self._context.mysql:
            raise Fault.SYNTAX("MySQL has no FULL JOIN")
        middle = len(scope.entries)
        right = self._nested(join.this)
        if side:
            optional = {"LEFT": slice(middle, None), "RIGHT": slice(start, middle), "FULL": slice(start, None)}[side]
            scope.entries[optional] = [replace(entry, term=entry.term.nullable()) for entry in scope.entries[optional]]
        if names := self._shared_names(join, start, middle):
            condition = self._using(names, side, start, middle)
        elif on := join.args.get("on"):
            if side == "FULL":
                check_full_join(on, self._context)
            with scope.with_(entries=scope.entries[start:]):
                condition = as_condition(translate(on, scope), self._context).sql
        elif kind == "CROSS" or join.text("method") or (self._context.mysql and not side):
            condition = "TRUE"
        else:
            raise Fault.SYNTAX("a JOIN needs ON or USING")
        return f" {side} JOIN {right} ON {condition}"

    def _shared_names(self, join: exp.Expr, start: int, middle: int) -> list[str]:
        """The columns of USING, or of a natural join."""
        scope = self._scope
        if not join.text("method"):
            listed = join.args.get("using") or ()
            return [scope.name(name.this if isinstance(name, exp.Column) else name) for name in listed]
        others = [entry for entry in scope.entries[middle:] if not entry.qualified_only]
        visible = (entry.name for entry in scope.entries[start:middle] if not entry.qualified_only)
        return [name for name in visible if any(other.matches(name) for other in others)]

    def _using(self, names: list[str], side: str, start: int, middle: int) -> str:
        """Each named column appears once, before all others."""
        entries, context = self._scope.entries, self._context
        halves = [QueryScope(context, entries=entries[start:middle]), QueryScope(context, entries=entries[middle:])]
        merged, tests = [], []
        for name in names:
            left, right = (half.find(name) for half in halves)
            if left is None or right is None:
                raise Fault.NO_COLUMN(name)
            tests.append(compare([left.term], "=", [right.term], context))
            term = right.term if side == "RIGHT" else left.term
            if side == "FULL":
                one, other = unify([left.term, right.term], "JOIN/USING", context)
                term = column(f"coalesce({one.sql}, {other.sql})", one.type)
            merged.append(replace(left, term=term, source=None))
            entries[:] = [replace(entry, qualified_only=True) if entry in (left, right) else entry for entry in entries]
        if context.mysql:
            # MySQL goes by the order of the columns in the table that keeps all its rows.
            leading = [entry.name.lower() for entry in halves[side == "RIGHT"].entries if not entry.qualified_only]
            merged.sort(key=lambda entry: leading.index(entry.name.lower()))
            if side == "RIGHT":
                entries[start:] = entries[middle:] + entries[start:middle]
        entries[start:start] = merged
        return " AND ".join(tests)

    def _source(self, node: exp.Expr) -> str:
        scope = self._scope
        inner = node.this if isinstance(node, exp.Table | exp.Lateral) else node
        if isinstance(inner, exp.Dot):
            inner = inner.expression
        if isinstance(inner, exp.Unnest) or (isinstance(inner, exp.Anonymous) and inner.name.lower() in ROWSETS):
            return self._function(rowset(inner, scope), node if node.args.get("alias") else inner)
        if isinstance(inner, exp.JSONTable) and self._context.mysql:
            return self._derived(json_table(inner, scope), node)
        if isinstance(node, exp.Table):
            return self._table(node)
        if isinstance(node, exp.Subquery) and not node.alias and _is_join(node.this):
            return self._nested(node.this)
        if not isinstance(inner, exp.Subquery | exp.Values):
            raise unsupported(node, scope)
        allow_only(inner, "this", "expressions", "alias", "joins")
        named = node if node.args.get("alias") else inner
        if not named.alias and self._context.mysql:
            raise Fault.NO_ALIAS()
        outer = (
            scope if isinstance(node, exp.Lateral) else QueryScope(self._context, scope.parent, [], scope.common_tables)
        )
        return self._derived(self._query(inner.this if isinstance(inner, exp.Subquery) else inner, outer), named)

    def _table(self, node: exp.Table) -> str:
        allow_only(node, "this", "db", "catalog", "alias", "joins", "hints", "only")
        if not isinstance(node.this, exp.Identifier):
            raise unsupported(node, self._scope)
        parts, context = table_parts(node, self._scope), self._context
        if context.flavour is REDSHIFT and len(parts) > 1 and self._scope.find(parts[1], parts[0]):
            raise UnsupportedError("unnesting a SUPER value")
        levels = self._scope.chain() if len(parts) == 1 else ()
        if common := next((level.common_tables[parts[0]] for level in levels if parts[0] in level.common_tables), None):
            return self._derived(common, node)
        if table := system_table(parts, context.session):
            source, context.saw_system_tables = RowSource(self._new_name(node), context.alias()), True
            self._scope.entries += table_entries(table, source, context)
            return given_rows([field.type for field in table.fields], table.rows.values(), source.alias)
        table = context.table(node.meta.get("resolved", parts), reading=True)
        context.open_once(table, node.this.meta.get("start", 0))
        if context.defining:
            node.meta["resolved"] = table.name
        if table.unpopulated and not context.defining:
            raise Fault.NOT_POPULATED(table.name.table)
        if table.query is not None and (table.is_view or table.live):
            return self._derived(self._view(table, table.query), node)
        if node.args.get("alias") and node.args["alias"].columns:
            raise UnsupportedError("column aliases on a table")
        return scan(table, self._new_name(node), self._scope)

    def _view(self, view: Table, definition: exp.Expr) -> Relation:
        relation, width = self._query(definition, QueryScope(self._context)), len(view.fields)
        if (listed := definition.meta.get("late_names")) is not None:
            return Relation(relation.sql, [*listed, *relation.names[len(listed) :]], relation.terms)
        if relation.names[:width] != list(definition.meta["names"]):
            raise UnsupportedError(f"the view {view.name}, whose tables have changed their columns")
        return Relation(relation.sql, [field.name for field in view.fields], relation.terms[:width])

    def _new_name(self, node: exp.Expr) -> str:
        alias = node.args.get("alias")
        if alias and alias.this:
            name = self._scope.name(alias.this)
        elif isinstance(node.this, exp.Identifier):
            name = self._scope.name(node.this)
        else:
            return ""
        if self._scope.of_source(name):
            if not alias and node.args.get("db"):
                raise UnsupportedError(f"two tables named {name} without aliases")
            raise Fault.DUPLICATE_ALIAS(name)
        return name

    def _listed_names(self, node: exp.Expr) -> list[str]:
        return [self._scope.name(name) for name in node.args["alias"].columns] if node.args.get("alias") else []

    def _function(self, relation: Relation, node: exp.Expr) -> str:
        """The alias of a function that gives one column also names that column."""
        alias, given = self._new_name(node), self._listed_names(node)
        if alias and not given and relation.names[0] not in ("key", "value"):
            given = [alias]
        if isinstance(ordinality := (node.find(exp.Unnest) or node).args.get("offset"), exp.Identifier):
            given.append(self._scope.name(ordinality))
        sql = self._derived(relation, node, given)
        if alias and not given and relation.names == ["value"]:
            self._scope.entries.append(replace(self._scope.entries[-1], name=alias, starred=False))
        return sql

    def _derived(self, relation: Relation, node: exp.Expr, given: Sequence[str] = ()) -> str:
        context = self._context
        source, given = RowSource(self._new_name(node), context.alias()), given or self._listed_names(node)
        names = [*given, *relation.names[len(given) :]]
        if len(names) != len(relation.terms):
            raise Fault.MISMATCH(f"{source.name} has {len(relation.terms)} columns, but {len(names)} are named")
        if context.mysql:
            check_distinct_names(names, context)
        terms: list[Term] = [typed(term, context) for term in relation.columns("r")]
        any_case = context.flavour is not POSTGRES or context.saw_guessed_types
        for at, (name, term) in enumerate(zip(names, terms, strict=True)):
            origin = ColumnOrigin(source.name, term.origin.field if term.origin else None)
            self._scope.entries.append(
                Entry(name, column(f"{source.alias}.c{at}", term.type, origin), source, any_case)
            )
        return f"(SELECT {select_list(terms)} FROM ({relation.sql}) r) {source.alias}"


def _is_join(node: exp.Expr) -> bool:
    """sqlglot reads parentheses around tables as it does those around a query."""
    if isinstance(node, exp.Subquery) and not node.args.get("joins"):
        return _is_join(node.this)
    return isinstance(node, exp.Table | exp.Subquery)


def check_distinct_names(names: Sequence[str], context: StatementContext) -> None:
    seen = set()
    for name in names:
        key = name.lower() if context.mysql else name
        if key in seen:
            raise Fault.DUPLICATE_COLUMN(name)
        seen.add(key)
