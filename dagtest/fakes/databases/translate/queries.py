"""SELECT, set operations, VALUES and WITH."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import POSTGRES, REDSHIFT
from dagtest.fakes.databases.translate.coercion import as_condition, as_shown, cast, typed, unify
from dagtest.fakes.databases.translate.grouping import dependent_columns, group_items
from dagtest.fakes.databases.translate.naming import output_name
from dagtest.fakes.databases.translate.ordering import limit_and_offset, order_by
from dagtest.fakes.databases.translate.scope import Entry, Scope, allow_only, translate, translate_all, unsupported
from dagtest.fakes.databases.translate.sources import Sources
from dagtest.fakes.databases.translate.terms import Context, Relation, Term, column, select_list

_TAIL = ("with_", "order", "limit", "offset")


def query(node: exp.Expr, outer: Scope) -> Relation:
    scope = outer.child() if outer.entries or outer.parent or outer.common_tables else Scope(outer.context)
    prefix = common_tables(node.args.get("with_"), scope)
    if isinstance(node, exp.Select):
        relation = _Select(node, scope).relation()
    elif isinstance(node, exp.SetOperation):
        relation = _sorted(_set_operation(node, scope), node, scope)
    elif isinstance(node, exp.Values):
        relation = _sorted(_values(node, scope), node, scope)
    elif isinstance(node, exp.Subquery | exp.Paren):
        relation = _sorted(query(node.this, scope), node, scope)
    else:
        raise unsupported(node, scope)
    return replace(relation, sql=f"{prefix}SELECT * FROM ({relation.sql})") if prefix else relation


def common_tables(with_: exp.Expr | None, scope: Scope) -> str:
    """Bring a WITH clause into scope, and give the SQL that goes before the query."""
    if with_ is None:
        return ""
    allow_only(with_, "expressions", "recursive")
    definitions = []
    for cte in with_.expressions:
        name, alias = scope.name(cte.args["alias"].this), scope.context.alias()
        given = [scope.name(part) for part in cte.args["alias"].columns]

        def bind(relation: Relation, name: str = name, alias: str = alias, given: list[str] = given) -> None:
            names = given + relation.names[len(given) :]
            scope.common_tables[name] = Relation(f"SELECT * FROM {alias}", names, relation.terms)

        body = cte.this.unnest()
        refers_to_itself = any(table.name == cte.alias and not table.db for table in body.find_all(exp.Table))
        if with_.args.get("recursive") and refers_to_itself and isinstance(body, exp.Union):
            allow_only(body, "this", "expression", "distinct")
            first = query(body.this, scope)
            first = _converted(first, [typed(term, scope.context) for term in first.columns("r")])
            bind(first)
            relation = _recursion(first, body, scope)
        else:
            relation = query(body, scope)
            bind(relation)
        definitions.append(f"{alias} AS ({relation.sql})")
    return f"WITH {'RECURSIVE ' * bool(with_.args.get('recursive'))}{', '.join(definitions)} "


def _recursion(first: Relation, union: exp.Union, scope: Scope) -> Relation:
    """The first branch decides the types."""
    step = query(union.expression, scope)
    if len(step.terms) != len(first.terms):
        raise Fault.SET_WIDTH()
    pairs = zip(step.columns("r"), first.types, strict=True)
    step = _converted(step, [cast(term, type_.unbounded(), scope.context) for term, type_ in pairs])
    return replace(first, sql=f"{first.sql} UNION {'' if union.args['distinct'] else 'ALL'} {step.sql}")


def _converted(relation: Relation, terms: list[Term]) -> Relation:
    """`terms` are computed from the columns of `relation` under the alias r."""
    sql = f"SELECT {select_list(terms)} FROM ({relation.sql}) r"
    return Relation(sql, relation.names, [Term(term.sql, term.type) for term in terms])


def _aligned(rows: Sequence[Sequence[Term]], what: str, context: Context) -> list[list[Term]]:
    if len({len(row) for row in rows}) > 1:
        raise Fault.SET_WIDTH()
    columns = [unify([as_shown(term, context) for term in terms], what, context) for terms in zip(*rows, strict=True)]
    return [list(row) for row in zip(*columns, strict=True)]


def _set_operation(node: exp.SetOperation, scope: Scope) -> Relation:
    allow_only(node, "this", "expression", "distinct", *_TAIL)
    operator, branches = node.key.upper() + " ALL" * (not node.args["distinct"]), [node.expression]
    first = node.this
    # A long chain of one operator is taken as a whole, to keep the nesting flat.
    while type(first) is type(node) and first.args["distinct"] == node.args["distinct"] and not first.args.get("limit"):
        branches.append(first.expression)
        first = first.this
    sides = [query(branch, scope) for branch in (first, *reversed(branches))]
    rows = _aligned([side.columns("r") for side in sides], node.key.upper(), scope.context)
    sides = [_converted(side, row) for side, row in zip(sides, rows, strict=True)]
    return replace(sides[0], sql=f" {operator} ".join(f"({side.sql})" for side in sides))


def _values(node: exp.Values, scope: Scope) -> Relation:
    if scope.context.flavour is not POSTGRES:
        raise UnsupportedError("VALUES as a table")
    rows = _aligned([translate_all(row.expressions, scope) for row in node.expressions], "VALUES", scope.context)
    listed = ", ".join(f"({', '.join(term.sql for term in row)})" for row in rows)
    width = range(len(rows[0]))
    sql = f"SELECT * FROM (VALUES {listed}) v({', '.join(f'c{at}' for at in width)})"
    return Relation(sql, [f"column{at + 1}" for at in width], [Term("", term.type) for term in rows[0]])


def _sorted(relation: Relation, node: exp.Expr, scope: Scope) -> Relation:
    """The ORDER BY and LIMIT of anything but a plain SELECT see only its result."""
    if not any(node.args.get(part) for part in ("order", "limit", "offset")):
        return relation
    result, terms = scope.child(), [column(f"r.c{at}", type_) for at, type_ in enumerate(relation.types)]
    result.entries = [
        Entry(name, term, None, scope.context.mysql) for name, term in zip(relation.names, terms, strict=True)
    ]
    order = order_by(node.args.get("order"), result, lambda key: _at_position(key, terms) or translate(key, result))
    return Relation(
        f"SELECT * FROM ({relation.sql}) r{order}{limit_and_offset(node, scope)}", relation.names, relation.terms
    )


def _at_position(key: exp.Expr, terms: Sequence[Term]) -> Term | None:
    if not (isinstance(key, exp.Literal) and key.is_int):
        return None
    if not 0 < int(key.name) <= len(terms):
        raise Fault.BAD_POSITION(key.name)
    return terms[int(key.name) - 1]


def projections(nodes: Sequence[exp.Expr], scope: Scope) -> tuple[list[str], list[Term]]:
    names, terms = [], []
    for node in nodes:
        if isinstance(node, exp.Star) or (isinstance(node, exp.Column) and node.is_star):
            for entry in _starred(node, scope):
                names.append(entry.name)
                terms.append(entry.term)
                scope.bare += [entry] * (entry.term.sql not in scope.group_keys)
            continue
        terms.append(translate(node.unalias(), scope))
        names.append(output_name(node, terms[-1], scope))
        if isinstance(node, exp.Alias) and scope.context.flavour is REDSHIFT:
            scope.aliases[names[-1]] = node.this
    return names, terms


def _starred(node: exp.Expr, scope: Scope) -> list[Entry]:
    allow_only(node if isinstance(node, exp.Star) else node.this)
    if isinstance(node, exp.Star):
        entries = [entry for entry in scope.entries if not entry.qualified_only]
    else:
        entries = scope.of_source(scope.name(node.args["table"]))
    if not entries:
        raise Fault.NO_QUALIFIER(node.text("table"), "*")
    return [entry for entry in entries if entry.starred]


class _Select:
    def __init__(self, node: exp.Select, scope: Scope) -> None:
        parts = ("expressions", "from_", "joins", "where", "group", "having", "qualify", "distinct", "windows")
        allow_only(node, *parts, "locks", "hint", "operation_modifiers", *_TAIL)
        if not node.expressions or (node.args.get("qualify") and scope.context.flavour is not REDSHIFT):
            raise unsupported(node, scope)
        self.node, self.scope, self.context = node, scope, scope.context
        self.aliases = {item.alias.lower(): item.this for item in node.expressions if isinstance(item, exp.Alias)}
        self.names: list[str] = []
        self.terms: list[Term] = []
        scope.windows = {window.name.lower(): window for window in node.args.get("windows") or ()}

    def relation(self) -> Relation:
        node, scope, context = self.node, self.scope, self.context
        source = self._from()
        with scope.with_(aliases=self.aliases if context.flavour is REDSHIFT else {}):
            where = self._condition("where")
        groups = self._groups()
        scope.bare.clear()
        with scope.with_(allows_aggregates=True, allows_windows=True, aliases={}):
            self.names, self.terms = projections(node.expressions, scope)
            scope.aliases = {} if context.flavour is POSTGRES else self.aliases
            with scope.with_(allows_windows=False, prefers_aliases=context.mysql):
                having = self._condition("having")
            qualify = self._condition("qualify")
            order = order_by(node.args.get("order"), scope, self._order_key)
            distinct = self._distinct()
        if groups or scope.aggregated or (having and not context.mysql):
            groups += dependent_columns(node, list(scope.bare), scope)
            self.terms = [as_shown(term, context) for term in self.terms] if groups else self.terms
        elif having:
            where, having = f"{where or 'TRUE'} AND {having}", ""
        clauses = {"FROM": source, "WHERE": where, "GROUP BY": ", ".join(groups), "HAVING": having, "QUALIFY": qualify}
        rest = "".join(f" {word} {sql}" for word, sql in clauses.items() if sql) + order + limit_and_offset(node, scope)
        known = not rest and all(term.constant for term in self.terms)
        row = tuple(term.value for term in self.terms) if known else None
        return Relation(f"SELECT {distinct}{select_list(self.terms)}{rest}", self.names, self.terms, row)

    def _from(self) -> str:
        from_ = self.node.args.get("from_")
        if from_ is None or (self.context.mysql and from_.name.lower() == "dual"):
            return ""
        return Sources(self.scope, query).joined(from_.this, self.node.args.get("joins") or ())

    def _condition(self, part: str) -> str:
        clause = self.node.args.get(part)
        return as_condition(translate(clause.this, self.scope), self.context).sql if clause else ""

    def _groups(self) -> list[str]:
        group = self.node.args.get("group")
        if group is None:
            return []
        with self.scope.with_(aliases=self.aliases):
            return group_items(group, self._group_key, self.scope)

    def _group_key(self, key: exp.Expr) -> Term:
        items = self.node.expressions
        self._refuse_quoted(key)
        if isinstance(key, exp.Literal) and key.is_int:
            if any(item.is_star for item in items):
                return _at_position(key, projections(items, self.scope)[1]) or translate(key, self.scope)
            if not 0 < int(key.name) <= len(items):
                raise Fault.BAD_POSITION(key.name)
            with self.scope.with_(aliases=self.aliases if self.context.flavour is REDSHIFT else {}):
                return translate(items[int(key.name) - 1].unalias(), self.scope)
        if isinstance(key, exp.Column) and not key.table:
            selected = [item for item in items if isinstance(item, exp.Column) and item.name == key.name]
            key = selected[0] if len(selected) == 1 else key
        return translate(key, self.scope)

    def _refuse_quoted(self, key: exp.Expr) -> None:
        if key.is_string and not self.context.mysql:
            raise Fault.SYNTAX("non-integer constant in GROUP BY or ORDER BY")

    def _output(self, key: exp.Expr) -> Term:
        """A position or a bare name means a column of the result; anything else is computed from the sources."""
        if isinstance(key, exp.Column) and not key.table:
            name = self.scope.name(key.this)
            entries = (
                Entry(own, term, None, self.context.mysql) for own, term in zip(self.names, self.terms, strict=True)
            )
            named = {entry.term.sql: entry.term for entry in entries if entry.matches(name)}
            if len(named) > 1:
                raise Fault.AMBIGUOUS(name)
            if named:
                return named.popitem()[1]
        return _at_position(key, self.terms) or translate(key, self.scope)

    def _order_key(self, key: exp.Expr) -> Term:
        self._refuse_quoted(key)
        bare = len(self.scope.bare)
        term, distinct = self._output(key), self.node.args.get("distinct")
        if distinct and not distinct.args.get("on"):
            selected = {output.sql for output in self.terms}
            derived = self.context.mysql and all(entry.term.sql in selected for entry in self.scope.bare[bare:])
            if term.sql not in selected and not derived:
                raise Fault.NOT_SELECTED()
        return term

    def _distinct(self) -> str:
        distinct = self.node.args.get("distinct")
        if not (distinct and distinct.args.get("on")):
            return "DISTINCT " if distinct else ""
        if self.context.flavour is not POSTGRES:
            raise Fault.SYNTAX("DISTINCT ON exists only in Postgres")
        keys = [self._output(key).sql for key in distinct.args["on"].expressions or [distinct.args["on"].unnest()]]
        order = self.node.args.get("order")
        if order and not {self._output(item.this).sql for item in order.expressions[: len(keys)]} <= set(keys):
            raise Fault.DISTINCT_ON()
        return f"DISTINCT ON ({', '.join(keys)}) "
