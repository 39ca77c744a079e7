"""Resolving the names in statements that write: INSERT, UPDATE, DELETE, MERGE and CREATE."""

from collections.abc import Iterator, Sequence

from dagtest_sqlglot import exp

from dagtest.sql.advice import duplicate_column, is_slip
from dagtest.sql.fault import SqlMistake
from dagtest.sql.trees.columns import COMMON_TYPES
from dagtest.sql.trees.parsing import start_of
from dagtest.sql.trees.queries import Resolver
from dagtest.sql.trees.scopes import Names, Scope, Source, is_column
from dagtest.sql.trees.touches import RELATIONS


def resolve(tree: exp.Expr, resolver: Resolver) -> Names:
    """Check any statement. Gives the columns of its query, where it is or stores one."""
    if isinstance(tree, exp.Query):
        return resolver.query(tree, Scope())
    scope = Scope(resolver.with_clause(tree, Scope()))
    if isinstance(tree, exp.Create) and tree.kind in RELATIONS:
        return _create(tree, resolver, scope)
    if isinstance(tree, exp.Create) and isinstance(tree.this, exp.Index) and (table := tree.this.args.get("table")):
        _require_all([key.this for key in tree.find_all(exp.Ordered)], resolver.add_source(table, scope), resolver)
    elif isinstance(tree, exp.Insert):
        _insert(tree, resolver, scope)
    elif isinstance(tree, exp.Update | exp.Delete | exp.Merge) and tree.this:
        _change(tree, resolver, scope)
    return None


def _create(tree: exp.Create, resolver: Resolver, scope: Scope) -> Names:
    listed = [part for part in tree.this.expressions if isinstance(part, exp.ColumnDef | exp.Identifier)]
    names = resolver.query(tree.expression, scope) if tree.expression else None
    resolver.faults += _misspelt_types(listed)
    if listed:
        if (index := _repeat([part.name for part in listed], listed, resolver.dialect)) is not None:
            resolver.faults.append(duplicate_column(listed[index].name, start_of(listed[index]), from_star=False))
    elif isinstance(tree.expression, exp.Query):
        check_storable(tree.expression, names, resolver)
    return names


def _misspelt_types(definitions: Sequence[exp.Expr]) -> Iterator[SqlMistake]:
    """sqlglot takes any word that it does not know for the user's own type."""
    for definition in definitions:
        data_type = definition.args.get("kind")
        written = data_type.text("kind") if data_type else ""
        if meant := next((name for name in COMMON_TYPES if is_slip(written.upper(), name)), None):
            yield SqlMistake("type", start_of(definition), f"there is no type {written}", f"did you mean {meant}?")


def check_storable(query: exp.Query, names: Names, resolver: Resolver) -> None:
    items = query.selects
    written = [item.alias_or_name if isinstance(item, exp.Alias | exp.Column) else "" for item in items]
    if (index := _repeat(written, items, resolver.dialect)) is not None:
        resolver.faults.append(duplicate_column(written[index], start_of(items[index]), from_star=False))
    elif names and (index := _repeat(names, (), resolver.dialect)) is not None:
        star = next((item for item in items if item.is_star), query)
        resolver.faults.append(duplicate_column(names[index], start_of(star), from_star=True)._replace(needs="names"))


def _repeat(names: Sequence[str], nodes: Sequence[exp.Expr], dialect: str) -> int | None:
    """The index of the first name that came before. Postgres tells quoted names apart by letter case."""
    seen = set()
    has_quotes = not nodes or any(name.quoted for node in nodes for name in node.find_all(exp.Identifier))
    for index, name in enumerate(names):
        key = name if dialect == "postgres" and has_quotes else name.lower()
        if key in seen and name not in ("", "*"):
            return index
        seen.add(key)
    return None


def _insert(tree: exp.Insert, resolver: Resolver, scope: Scope) -> None:
    has_list = isinstance(tree.this, exp.Schema)
    table = tree.this.this if has_list else tree.this
    listed = (tree.this.expressions if has_list else None) or _alias_columns(table)
    target = resolver.add_source(_without_alias(table), Scope())
    _require_all(listed, target, resolver)
    source = tree.expression
    if isinstance(source, exp.Values):
        for row in source.expressions:
            _check_count(_width(row), row, listed, target, resolver)
        # MySQL lets a value use the columns to its left.
        resolver.expressions(source.expressions, Scope(scope, [target] if resolver.dialect == "mysql" else []))
    elif source and (names := resolver.query(source, scope)):
        _check_count(len(names), source, listed, target, resolver)
    if conflict := tree.args.get("conflict"):
        named = [*(conflict.args.get("conflict_keys") or ()), *conflict.expressions]
        _require_all([one.this for one in named if isinstance(one, exp.EQ | exp.Ordered)], target, resolver)


def _width(row: exp.Expr) -> int:
    """MySQL may spell a row as ROW(...)."""
    first, *others = row.expressions or [row]
    is_spelt_out = not others and isinstance(first, exp.Anonymous) and first.name.upper() == "ROW"
    return len((first if is_spelt_out else row).expressions)


def _alias_columns(table: exp.Expr) -> list[exp.Expr]:
    return table.args["alias"].columns if table.args.get("alias") else []


def _without_alias(table: exp.Expr) -> exp.Expr:
    if not table.args.get("alias"):
        return table
    bare = table.copy()
    bare.set("alias", None)
    return bare


def _require_all(columns: Sequence[exp.Expr], target: Source, resolver: Resolver) -> None:
    for column in columns:
        is_bare = isinstance(column, exp.Identifier) or (isinstance(column, exp.Column) and not column.table)
        if is_bare and not column.name.upper().startswith("_PARTITION"):
            resolver.require(column.name, column, [target])


def _check_count(values: int, node: exp.Expr, listed: Sequence[exp.Expr], target: Source, resolver: Resolver) -> None:
    columns = len(listed or target.names or ())
    # Postgres and Redshift fill the columns that are left over, unless they were listed.
    may_be_short = not listed and resolver.dialect in ("postgres", "redshift")
    has_star = any(item.is_star for item in node.expressions)
    if not columns or not values or values == columns or (may_be_short and values < columns):
        return
    if (has_star and isinstance(node, exp.Tuple)) or any(fault.kind == "invalid" for fault in resolver.faults):
        return
    message = f"INSERT gives {values} value{'s' * (values != 1)} for {columns} column{'s' * (columns != 1)}"
    advice = "give one value for each listed column" if listed else f"the columns are {', '.join(target.names or ())}"
    fault = SqlMistake("invalid", start_of(node), f"{message} of {target.label}", advice)
    resolver.faults.append(fault if listed and isinstance(node, exp.Tuple) else fault._replace(needs="names"))


def _change(tree: exp.Expr, resolver: Resolver, scope: Scope) -> None:
    # In MySQL's DELETE ... USING and Redshift's UPDATE ... FROM, the target may be named a second time.
    scope.may_be_ambiguous = False
    target = resolver.add_source(tree.this, scope)
    for other in _other_tables(tree):
        resolver.add_source(other, scope)
    actions = [tree]
    if isinstance(tree, exp.Merge):
        whens = tree.args["whens"].expressions if tree.args.get("whens") else []
        resolver.expressions([tree.args.get("on"), *(when.args.get("condition") for when in whens)], scope)
        actions = [when.args["then"] for when in whens]
    for action in actions:
        if isinstance(action, exp.Insert):
            _merge_insert(action, target, resolver, scope)
            continue
        assignments = [one for one in action.expressions if isinstance(one, exp.EQ)]
        if resolver.dialect == "postgres":
            resolver.faults += _qualified_targets(assignments, target)
        if not tree.this.args.get("joins"):
            _require_all([one.this for one in assignments], target, resolver)
        resolver.expressions([*(one.expression for one in assignments), action.args.get("where")], scope)


def _other_tables(tree: exp.Expr) -> list[exp.Expr]:
    if clause := tree.args.get("from_"):
        return [clause.this]
    using = tree.args.get("using") or []
    return using if isinstance(using, list) else [using]


def _qualified_targets(assignments: Sequence[exp.EQ], target: Source) -> Iterator[SqlMistake]:
    for column in (assignment.this for assignment in assignments):
        if isinstance(column, exp.Column) and column.table == target.alias and target.alias not in target.folded:
            message = f"Postgres does not take a table's name in SET, as in {column.table}.{column.name}"
            yield SqlMistake("foreign-syntax", start_of(column), message, f"write SET {column.name} = ...")


def _merge_insert(action: exp.Insert, target: Source, resolver: Resolver, scope: Scope) -> None:
    listed = action.this.expressions if isinstance(action.this, exp.Tuple) else []
    _require_all(
        [column for column in listed if isinstance(column, exp.Column) and is_column(column)], target, resolver
    )
    if isinstance(values := action.expression, exp.Tuple):
        resolver.expressions([values], scope)
        _check_count(len(values.expressions), values, listed, target, resolver)
