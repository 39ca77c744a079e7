"""GROUP BY, and the rule that every other column must be aggregated."""

from collections.abc import Callable, Iterator

from sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import REDSHIFT
from dagtest.fakes.databases.translate.scope import Entry, Scope, allow_only, translate
from dagtest.fakes.databases.translate.terms import Term


def group_items(group: exp.Expr, key: Callable[[exp.Expr], Term], scope: Scope) -> list[str]:
    """DuckDB's GROUP BY list. Each key is also noted in the scope."""
    allow_only(group, "expressions", "rollup", "cube", "grouping_sets")
    keys: list[str] = []

    def item(node: exp.Expr) -> str:
        if isinstance(node, exp.Rollup | exp.Cube | exp.GroupingSets | exp.Tuple):
            word = {"groupingsets": "GROUPING SETS", "tuple": ""}.get(node.key, node.key)
            return f"{word} ({', '.join(map(item, node.expressions))})"
        keys.append(key(node).sql)
        return keys[-1]

    nodes = [node for part in ("expressions", "rollup", "cube", "grouping_sets") for node in group.args.get(part) or ()]
    with_rollup = isinstance(nodes[-1], exp.Rollup) and not nodes[-1].expressions
    items = [item(node) for node in nodes[: -1 if with_rollup else None]]
    scope.group_keys = keys
    return [f"ROLLUP ({', '.join(items)})"] if with_rollup else items


def dependent_columns(select: exp.Expr, bare: list[Entry], scope: Scope) -> list[str]:
    """The ungrouped columns, if the keys determine them all. DuckDB wants them in its GROUP BY."""
    if not bare:
        return []
    known = _determined(select, scope)
    for entry in bare:
        if entry.term.sql in known and select.args.get("group"):
            continue
        stored = all(other.source is None or other.source.table for other in scope.entries)
        enforced = "ONLY_FULL_GROUP_BY" in str(scope.context.session.settings.get("sql_mode")).upper()
        if entry.term.sql in known or (scope.context.mysql and not (stored and enforced)):
            raise UnsupportedError(f"deciding whether the groups determine the column {entry.name}")
        raise (Fault.UNGROUPED if select.args.get("group") else Fault.NO_GROUP_BY)(entry.name)
    return list(dict.fromkeys(entry.term.sql for entry in bare))


def _determined(select: exp.Expr, scope: Scope) -> set[str]:
    """Postgres knows that a primary key determines its row. MySQL also follows unique keys and equalities."""
    mysql, known = scope.context.mysql, set(scope.group_keys)
    rules = [] if scope.context.flavour is REDSHIFT else list(_key_rules(scope))
    if mysql:
        rules += _equality_rules(select, scope)
    while gained := {sql for needs, gives in rules if needs <= known for sql in gives} - known:
        known |= gained
    return known


def _key_rules(scope: Scope) -> Iterator[tuple[set[str], set[str]]]:
    for source in {entry.source for entry in scope.entries}:
        if source and (table := source.table):
            columns = {entry.name: entry.term.sql for entry in scope.entries if entry.source == source}
            for key in table.keys:
                required = all(table.fields[at].required for at in table.positions(key.columns))
                if key.primary or (scope.context.mysql and key.unique and required):
                    yield {columns[name] for name in key.columns}, set(columns.values())


def _equality_rules(select: exp.Expr, scope: Scope) -> Iterator[tuple[set[str], set[str]]]:
    joins = select.args.get("joins") or []
    conditions = [join.args.get("on") for join in joins] + [(select.args.get("where") or exp.Where()).this]
    for condition in filter(None, conditions):
        for test in condition.flatten() if isinstance(condition, exp.And) else [condition.unnest()]:
            if isinstance(test, exp.EQ) and not test.find(exp.Tuple, exp.Any, exp.All):
                left, right = translate(test.this, scope), translate(test.expression, scope)
                for given, other in ((left, right), (right, left)):
                    yield set() if given.constant else {given.sql}, {other.sql}
    for merged in (entry for entry in scope.entries if entry.source is None):
        same = {entry.term.sql for entry in scope.entries if entry.qualified_only and entry.matches(merged.name)}
        yield from (({sql}, same) for sql in same)
