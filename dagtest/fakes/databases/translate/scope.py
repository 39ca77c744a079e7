"""Name resolution, and the table of rules by which nodes are translated."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, SqlError, UnsupportedError
from dagtest.fakes.databases.limits import MAX_TRANSLATED_LENGTH
from dagtest.fakes.databases.parsing import identifier
from dagtest.fakes.databases.storage.tables import Table
from dagtest.fakes.databases.translate.terms import Relation, StatementContext, Term
from dagtest.fakes.databases.values.types import BIGINT

_SYSTEM_COLUMNS = ("ctid", "xmin", "xmax", "cmin", "cmax", "tableoid", "oid")


@dataclass(frozen=True)
class RowSource:
    """A table or subquery in a FROM clause."""

    name: str
    alias: str
    """What DuckDB calls it."""
    table: Table | None = None

    @property
    def row_id(self) -> Term:
        return Term(f"{self.alias}.id", BIGINT)


@dataclass(frozen=True)
class Entry:
    """A column that expressions can name."""

    name: str
    term: Term
    source: RowSource | None
    any_case: bool = False
    qualified_only: bool = False
    starred: bool = True
    """False for a second name of a column, which `*` does not repeat."""

    def matches(self, name: str) -> bool:
        return self.name == name or (self.any_case and self.name.lower() == name.lower())


@dataclass
class QueryScope:
    """The names that one level of a query can see, and what the clause being translated allows."""

    context: StatementContext
    parent: "QueryScope | None" = None
    entries: list[Entry] = field(default_factory=list)
    common_tables: dict[str, Relation] = field(default_factory=dict)
    aliases: dict[str, exp.Expr] = field(default_factory=dict)
    """The select list's names, while a clause that may use them is translated."""
    subquery_aliases: dict[str, exp.Expr] = field(default_factory=dict)
    """The select list's names so far, which MySQL shows to the subqueries in that list."""
    prefers_aliases: bool = False
    windows: dict[str, exp.Expr] = field(default_factory=dict)
    allows_aggregates: bool = False
    allows_windows: bool = False
    aggregated: bool = False
    aggregate_orders: set[tuple[str, ...]] = field(default_factory=set)
    """The keys by which its aggregates sort. Redshift takes only one list of them."""
    group_keys: list[str] = field(default_factory=list)
    bare: list[Entry] = field(default_factory=list)
    """Columns used outside any aggregate or grouping expression."""

    def child(self) -> "QueryScope":
        return QueryScope(self.context, self)

    def chain(self) -> Iterator["QueryScope"]:
        scope: QueryScope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def name(self, node: exp.Expr) -> str:
        return identifier(node, self.context.flavour)

    @contextmanager
    def with_(self, **changes: Any) -> Iterator[None]:
        before = {name: getattr(self, name) for name in changes}
        vars(self).update(changes)
        try:
            yield
        finally:
            vars(self).update(before)

    def find(self, name: str, qualifier: str | None = None) -> Entry | None:
        if qualifier is None:
            found = [entry for entry in self.entries if entry.matches(name) and not entry.qualified_only]
        else:
            found = [entry for entry in self.of_source(qualifier) if entry.matches(name)]
        if len(found) > 1:
            raise Fault.AMBIGUOUS(name)
        return found[0] if found else None

    def of_source(self, qualifier: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.source and entry.source.name == qualifier]

    def lookup(self, name: str, qualifier: str | None) -> Term:
        for scope in self.chain():
            aliases = scope.aliases if scope is self else scope.subquery_aliases | scope.aliases
            alias = None if qualifier else aliases.get(name.lower())
            alias_wins = alias and scope.prefers_aliases and not scope._groups_by(name)
            if not alias_wins and (entry := scope.find(name, qualifier)):
                scope.note_use(entry)
                return entry.term
            if alias:
                return scope._expand(alias)
        if name in _SYSTEM_COLUMNS and not self.context.mysql:
            return self._system_column(name, qualifier)
        raise self._unknown(name, qualifier)

    def note_use(self, entry: Entry) -> None:
        if entry.term.sql not in self.group_keys:
            self.bare.append(entry)

    def has_source(self, name: str) -> bool:
        return any(scope.of_source(name) for scope in self.chain())

    def _expand(self, alias: exp.Expr) -> Term:
        others = {name: node for name, node in self.aliases.items() if node is not alias}
        # The select list has already noted the columns that HAVING uses through its names.
        bare = [] if self.prefers_aliases else self.bare
        with self.with_(aliases=others, prefers_aliases=False, bare=bare):
            return translate(alias, self)

    def _unknown(self, name: str, qualifier: str | None) -> SqlError:
        if self.has_source(name) and not self.context.mysql:
            return UnsupportedError(f"using {name} as a whole row")
        if qualifier and not self.has_source(qualifier):
            if any(scope.find(qualifier) for scope in self.chain()) and not self.context.mysql:
                return UnsupportedError(f"navigating into the column {qualifier}")
            return Fault.NO_QUALIFIER(qualifier, name)
        if self.context.saw_system_tables:
            return UnsupportedError(f"the column {name}, if it belongs to a system table")
        return Fault.NO_COLUMN(f"{qualifier}.{name}" if qualifier else name)

    def _system_column(self, name: str, qualifier: str | None) -> Term:
        """A row's id can do ctid's one common job, which is to tell duplicates apart."""
        for scope in self.chain():
            for source in (entry.source for entry in scope.entries if entry.source and entry.source.table):
                if name == "ctid" and qualifier in (None, source.name):
                    return source.row_id
        raise UnsupportedError(f"the system column {name}")

    def _groups_by(self, name: str) -> bool:
        return any(entry.matches(name) and entry.term.sql in self.group_keys for entry in self.entries)


Rule = TypeVar("Rule", bound=Callable[[Any, QueryScope], Term])
_RULES: dict[type[exp.Expr], tuple[Callable[[Any, QueryScope], Term], list[str] | None]] = {}


def translates(*nodes: type[exp.Expr], parts: str | None = "this expression") -> Callable[[Rule], Rule]:
    """Register a rule. A node with a part that it does not list is unsupported; with None, the rule sees to that."""

    def register(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(nodes, (rule, None if parts is None else parts.split())))
        return rule

    return register


def translate(node: exp.Expr, scope: QueryScope) -> Term:
    if type(node) not in _RULES:
        raise unsupported(node, scope)
    rule, parts = _RULES[type(node)]
    if parts is not None:
        allow_only(node, *parts)
    bare = len(scope.bare)
    term = rule(node, scope)
    if len(term.sql) > MAX_TRANSLATED_LENGTH:
        # Some rewrites repeat an operand, so nesting them doubles the text at each level.
        raise UnsupportedError("expressions of this size")
    if term.sql in scope.group_keys:
        del scope.bare[bare:]
    return replace(term, origin=None) if term.origin and not isinstance(node, exp.Column | exp.Paren) else term


def translate_all(nodes: Sequence[exp.Expr], scope: QueryScope) -> list[Term]:
    return [translate(node, scope) for node in nodes]


def unsupported(node: exp.Expr, scope: QueryScope) -> UnsupportedError:
    return UnsupportedError(repr(node.sql(scope.context.flavour.value)[:80]))


def allow_only(node: exp.Expr, *parts: str) -> None:
    """Refuse a node that has a part which its rule would ignore."""
    for part, value in node.args.items():
        if value and part not in parts:
            raise UnsupportedError(f"{part.strip('_').upper()} in {node.key.upper()}")
