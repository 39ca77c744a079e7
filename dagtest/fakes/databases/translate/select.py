"""One SELECT, clause by clause."""

from collections.abc import Sequence

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault
from dagtest.fakes.databases.flavour import POSTGRES, REDSHIFT
from dagtest.fakes.databases.translate.coercion import as_condition, as_shown, typed
from dagtest.fakes.databases.translate.grouping import dependent_columns, group_items, has_rollup, rollup_order
from dagtest.fakes.databases.translate.naming import output_name
from dagtest.fakes.databases.translate.ordering import at_position, limit_and_offset, order_by
from dagtest.fakes.databases.translate.scope import Entry, QueryScope, allow_only, translate, unsupported
from dagtest.fakes.databases.translate.sources import Query, SourceTranslator
from dagtest.fakes.databases.translate.strictness import check_alias, check_equality
from dagtest.fakes.databases.translate.terms import Relation, Term, constant_row, select_list

TAIL = ("with_", "order", "limit", "offset")
"""The parts that any kind of query may have."""
_CLAUSES = ("expressions", "from_", "joins", "where", "group", "having", "qualify", "distinct", "windows")
_HINTS = ("locks", "hint", "operation_modifiers")


def projections(nodes: Sequence[exp.Expr], scope: QueryScope) -> tuple[list[str], list[Term]]:
    names, terms = [], []
    for node in nodes:
        if isinstance(node, exp.Star) or (isinstance(node, exp.Column) and node.is_star):
            for entry in _starred(node, scope):
                names.append(entry.name)
                terms.append(entry.term)
                scope.note_use(entry)
            continue
        terms.append(translate(node.unalias(), scope))
        names.append(output_name(node, terms[-1], scope))
        if isinstance(node, exp.Alias):
            check_alias(node, scope.context)
        if isinstance(node, exp.Alias) and scope.context.flavour is not POSTGRES:
            aliases = scope.subquery_aliases if scope.context.mysql else scope.aliases
            aliases[names[-1].lower()] = node.this
    return names, terms


def _starred(node: exp.Expr, scope: QueryScope) -> list[Entry]:
    allow_only(node if isinstance(node, exp.Star) else node.this)
    if isinstance(node, exp.Star):
        entries = [entry for entry in scope.entries if not entry.qualified_only]
    else:
        entries = scope.of_source(scope.name(node.args["table"]))
    if not entries:
        raise Fault.NO_QUALIFIER(node.text("table"), "*")
    return [entry for entry in entries if entry.starred]


class Select:
    def __init__(self, node: exp.Select, scope: QueryScope, query: Query) -> None:
        allow_only(node, *_CLAUSES, *_HINTS, *TAIL)
        if not node.expressions or (node.args.get("qualify") and scope.context.flavour is not REDSHIFT):
            raise unsupported(node, scope)
        self.node, self.scope, self.context, self._query = node, scope, scope.context, query
        self.aliases = {item.alias.lower(): item.this for item in node.expressions if isinstance(item, exp.Alias)}
        self.early_aliases = self.aliases if self.context.flavour is REDSHIFT else {}
        """Those that WHERE and the select list itself may use."""
        self.names: list[str] = []
        self.terms: list[Term] = []
        scope.windows = {window.name.lower(): window for window in node.args.get("windows") or ()}

    def relation(self) -> Relation:
        node, scope, context = self.node, self.scope, self.context
        source = self._from()
        with scope.with_(aliases=self.early_aliases):
            where = self._condition("where")
        groups = self._groups()
        scope.bare.clear()
        with scope.with_(allows_aggregates=True, allows_windows=True, aliases={}):
            self.names, self.terms = projections(node.expressions, scope)
            scope.aliases = {} if context.flavour is POSTGRES else self.aliases
            having, qualify = self._having(), self._condition("qualify")
            order, distinct = self._order(), self._distinct()
        if groups or scope.aggregated or (having and not context.mysql):
            groups += dependent_columns(node, list(scope.bare), scope)
        elif having:
            where, having = f"{where or 'TRUE'} AND {having}", ""
        if groups:
            self.terms = [as_shown(term.nullable() if has_rollup(node) else term, context) for term in self.terms]
        if context.flavour is POSTGRES:
            self._type_compared_literals(all_of_them=distinct == "DISTINCT ")
        clauses = {"FROM": source, "WHERE": where, "GROUP BY": ", ".join(groups), "HAVING": having, "QUALIFY": qualify}
        rest = "".join(f" {word} {sql}" for word, sql in clauses.items() if sql) + order + limit_and_offset(node, scope)
        row = None if rest else constant_row(self.terms)
        return Relation(f"SELECT {distinct}{select_list(self.terms)}{rest}", self.names, self.terms, row)

    def _type_compared_literals(self, *, all_of_them: bool) -> None:
        """Postgres makes a literal text to compare it, and an INSERT then cannot store it as a date or a number."""
        group = self.node.args.get("group")
        keys = {key.name.lower() for key in group.expressions} if group else set()
        for at, (name, term) in enumerate(zip(self.names, self.terms, strict=True)):
            if all_of_them or (keys & {str(at + 1), name} and term.sql in self.scope.group_keys):
                self.terms[at] = typed(term, self.context)

    def _from(self) -> str:
        from_ = self.node.args.get("from_")
        if from_ is None or (self.context.mysql and from_.name.lower() == "dual"):
            return ""
        return SourceTranslator(self.scope, self._query).joined(from_.this, self.node.args.get("joins") or ())

    def _condition(self, part: str) -> str:
        clause = self.node.args.get(part)
        return as_condition(translate(clause.this, self.scope), self.context).sql if clause else ""

    def _having(self) -> str:
        """MySQL's HAVING sees the result's columns and the groups, but not the other columns of the tables."""
        before = len(self.scope.bare)
        with self.scope.with_(allows_windows=False, prefers_aliases=self.context.mysql):
            condition = self._condition("having")
        if self.context.mysql and (unselected := self._unselected(self.scope.bare[before:])):
            raise Fault.NOT_IN_HAVING(unselected[0].name)
        return condition

    def _unselected(self, entries: Sequence[Entry]) -> list[Entry]:
        selected = {term.sql for term in self.terms}
        return [entry for entry in entries if entry.term.sql not in selected]

    def _groups(self) -> list[str]:
        group = self.node.args.get("group")
        if group is None:
            return []
        with self.scope.with_(aliases=self.aliases):
            return group_items(group, self._group_key, self.scope)

    def _group_key(self, key: exp.Expr) -> Term:
        items = self.node.expressions
        self._refuse_quoted(key)
        if key.is_int and any(item.is_star for item in items):
            return at_position(key, projections(items, self.scope)[1]) or translate(key, self.scope)
        if item := at_position(key, items):
            with self.scope.with_(aliases=self.early_aliases):
                return translate(item.unalias(), self.scope)
        if isinstance(key, exp.Column) and not key.table and self.context.mysql:
            selected = [item for item in items if isinstance(item, exp.Column) and item.name == key.name]
            key = selected[0] if len(selected) == 1 else key
        return translate(key, self.scope)

    def _refuse_quoted(self, key: exp.Expr) -> None:
        if key.is_string and not self.context.mysql:
            raise Fault.SYNTAX("non-integer constant in GROUP BY or ORDER BY")

    def _order(self) -> str:
        node, scope = self.node, self.scope
        if self.context.mysql and scope.aggregated and not node.args.get("group"):
            # The result is one row, so MySQL only checks the names.
            with scope.with_(bare=[]):
                order_by(node.args.get("order"), scope, self._output)
            return ""
        if self.context.mysql and has_rollup(node) and not (node.args.get("order") or node.args.get("distinct")):
            return rollup_order(scope)
        return order_by(node.args.get("order"), scope, self._order_key)

    def _output(self, key: exp.Expr) -> Term:
        """A position or a bare name means a column of the result; anything else is computed from the sources."""
        if isinstance(key, exp.Column) and not key.table:
            name, pairs = self.scope.name(key.this), zip(self.names, self.terms, strict=True)
            entries = (Entry(own, term, None, self.context.mysql) for own, term in pairs)
            named = {entry.term.sql: entry.term for entry in entries if entry.matches(name)}
            if len(named) > 1:
                raise Fault.AMBIGUOUS(name)
            if named:
                return named.popitem()[1]
        return at_position(key, self.terms) or translate(key, self.scope)

    def _order_key(self, key: exp.Expr) -> Term:
        self._refuse_quoted(key)
        before = len(self.scope.bare)
        term, distinct = self._output(key), self.node.args.get("distinct")
        if distinct and not distinct.args.get("on") and all(term.sql != output.sql for output in self.terms):
            derived = self.context.mysql and not self._unselected(self.scope.bare[before:])
            if not derived:
                raise Fault.NOT_SELECTED()
        return term

    def _distinct(self) -> str:
        distinct = self.node.args.get("distinct")
        if distinct and not distinct.args.get("on"):
            check_equality(self.terms, self.context)
        if not (distinct and distinct.args.get("on")):
            return "DISTINCT " if distinct else ""
        keys = [self._output(key).sql for key in distinct.args["on"].expressions or [distinct.args["on"].unnest()]]
        order = self.node.args.get("order")
        if order and not {self._output(item.this).sql for item in order.expressions[: len(keys)]} <= set(keys):
            raise Fault.DISTINCT_ON()
        return f"DISTINCT ON ({', '.join(keys)}) "
