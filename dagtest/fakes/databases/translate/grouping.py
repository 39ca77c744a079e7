"""GROUP BY, and the rule that every other column must be aggregated."""

from collections.abc import Callable, Iterator

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import REDSHIFT
from dagtest.fakes.databases.translate.scope import Entry, QueryScope, allow_only, translate, unsupported
from dagtest.fakes.databases.translate.strictness import check_equality
from dagtest.fakes.databases.translate.terms import Term

_Dependency = tuple[set[str], set[str]]
"""Once the first expressions are known, so are the second."""
_GROUPINGS: dict[type[exp.Expr], str] = {
    exp.Rollup: "ROLLUP",
    exp.Cube: "CUBE",
    exp.GroupingSets: "GROUPING SETS",
    exp.Tuple: "",
}
_PARTS = ("expressions", "rollup", "cube", "grouping_sets")


def group_items(group: exp.Expr, key: Callable[[exp.Expr], Term], scope: QueryScope) -> list[str]:
    """DuckDB's GROUP BY list. Each key is also noted in the scope."""
    allow_only(group, *_PARTS)
    keys: list[str] = []

    def item(node: exp.Expr) -> str:
        if type(node) not in _GROUPINGS:
            check_equality([term := key(node)], scope.context)
            keys.append(term.sql)
            return keys[-1]
        if scope.context.mysql:
            raise unsupported(node, scope)
        return f"{_GROUPINGS[type(node)]} ({', '.join(map(item, node.expressions))})"

    nodes = [node for part in _PARTS for node in group.args.get(part) or ()]
    with_rollup = isinstance(nodes[-1], exp.Rollup) and not nodes[-1].expressions
    items = [item(node) for node in (nodes[:-1] if with_rollup else nodes)]
    if with_rollup and len(set(keys)) < len(keys):
        raise UnsupportedError("a rollup over the same expression twice")
    scope.group_keys = keys
    return [f"ROLLUP ({', '.join(items)})"] if with_rollup else items


def has_rollup(select: exp.Expr) -> bool:
    group = select.args.get("group")
    return bool(group and group.find(exp.Rollup))


def rollup_order(scope: QueryScope) -> str:
    """MySQL makes a rollup by sorting, so each total follows its groups. Reports rely on that."""
    return " ORDER BY " + ", ".join(f"grouping({key}), {key} NULLS FIRST" for key in scope.group_keys)


def dependent_columns(select: exp.Expr, bare: list[Entry], scope: QueryScope) -> list[str]:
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
        raise Fault.UNGROUPED(entry.name) if select.args.get("group") else Fault.NO_GROUP_BY(entry.name)
    return list(dict.fromkeys(entry.term.sql for entry in bare))


def _determined(select: exp.Expr, scope: QueryScope) -> set[str]:
    """Postgres knows that a primary key determines its row. MySQL also follows unique keys and equalities."""
    mysql, known = scope.context.mysql, set(scope.group_keys)
    rules = [] if scope.context.flavour is REDSHIFT else list(_key_rules(scope))
    if mysql:
        rules += _equality_rules(select, scope)
    while gained := {sql for needs, gives in rules if needs <= known for sql in gives} - known:
        known |= gained
    return known


def _key_rules(scope: QueryScope) -> Iterator[_Dependency]:
    for source in {entry.source for entry in scope.entries}:
        if source and (table := source.table):
            columns = {entry.name: entry.term.sql for entry in scope.entries if entry.source == source}
            for key in table.keys:
                required = all(table.fields[at].required for at in table.positions(key.columns))
                if key.primary or (scope.context.mysql and key.unique and required):
                    yield {columns[name] for name in key.columns}, set(columns.values())


def _equality_rules(select: exp.Expr, scope: QueryScope) -> Iterator[_Dependency]:
    joins = select.args.get("joins") or []
    where = select.args.get("where")
    conditions = [*(join.args.get("on") for join in joins), where and where.this]
    for condition in filter(None, conditions):
        for test in condition.flatten() if isinstance(condition, exp.And) else [condition.unnest()]:
            if isinstance(test, exp.EQ) and not test.find(exp.Tuple, exp.Any, exp.All):
                left, right = translate(test.this, scope), translate(test.expression, scope)
                for given, other in ((left, right), (right, left)):
                    yield set() if given.constant else {given.sql}, {other.sql}
    for merged in (entry for entry in scope.entries if entry.source is None):
        same = {entry.term.sql for entry in scope.entries if entry.qualified_only and entry.matches(merged.name)}
        yield from (({sql}, same) for sql in same)
