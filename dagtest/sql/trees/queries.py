"""Resolving the names in a query against tables that are known in part or not at all."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from dagtest_sqlglot import exp

from dagtest.model.suggest import did_you_mean
from dagtest.sql.advice import unknown_column
from dagtest.sql.fault import SqlMistake
from dagtest.sql.schemas.known import Known
from dagtest.sql.text.made_up import is_made_up
from dagtest.sql.trees.correlation import find_outer_column
from dagtest.sql.trees.grouping import find_misgrouped
from dagtest.sql.trees.parsing import start_of
from dagtest.sql.trees.scopes import Names, Scope, Source, is_column
from dagtest.sql.trees.touches import parts_of

Lookup = Callable[[Sequence[str], int], Known | None]

_OPAQUE = (exp.Query, exp.Lambda, exp.DataType, exp.Column)
_RESHAPING = ("pivots", "laterals", "connect")


class Resolver:
    """Collects one statement's faults, and the tables that they rest on."""

    def __init__(self, dialect: str, lookup: Lookup, variables: Collection[str] = ()) -> None:
        self.dialect, self._lookup, self._variables = dialect, lookup, variables
        self._has_paths = dialect in ("bigquery", "redshift")
        self.faults: list[SqlMistake] = []
        self.tables: list[Known] = []

    def query(self, node: exp.Expr, outer: Scope) -> Names:
        """Check a query, and give its columns."""
        outer = self.with_clause(node, outer)
        if isinstance(node, exp.Select):
            return self._select(node, Scope(outer))
        if isinstance(node, exp.SetOperation):
            return self._set_operation(node, outer)
        if isinstance(node, exp.Subquery | exp.Paren) and not any(map(node.args.get, ("joins", *_RESHAPING))):
            return self.query(node.this, outer)
        return None

    def with_clause(self, node: exp.Expr, outer: Scope) -> Scope:
        clause = node.args.get("with_")
        if not clause:
            return outer
        scope = Scope(outer)
        if clause.recursive:
            scope.with_names = dict.fromkeys(entry.alias.lower() for entry in clause.expressions)
        for entry in clause.expressions:
            names = _renamed(self.query(entry.this, scope), entry)
            scope.with_names[entry.alias.lower()] = None if clause.args.get("search") else names
        return scope

    def _set_operation(self, node: exp.Expr, outer: Scope) -> Names:
        # A long UNION is a deep tree.
        operations = [node]
        while isinstance(operations[-1].this, exp.SetOperation) and not operations[-1].this.args.get("with_"):
            operations.append(operations[-1].this)
        first = self.query(operations[-1].this, outer)
        for operation in reversed(operations):
            other = self.query(operation.expression, outer)
            if operation.args.get("by_name"):
                first = None
            elif first and other and len(first) != len(other):
                message = f"the queries of this {operation.key.upper()} have {len(first)} and {len(other)} columns"
                advice = "give each query the same columns, in the same order"
                self.faults.append(SqlMistake("invalid", start_of(operation.expression), message, advice, "names"))
        return first

    def _select(self, select: exp.Select, scope: Scope) -> Names:
        args = select.args
        aliases = {item.alias.lower() for item in select.expressions if item.alias}
        if self.dialect in ("redshift", "snowflake"):
            scope.aliases = aliases
        if args.get("from_"):
            self.add_source(args["from_"].this, scope)
        self.add_joins(select, scope)
        if any(map(args.get, _RESHAPING)):
            scope.sources.append(Source("", None))
        self.expressions([args.get("where")], scope, aliases)
        # MySQL lets a window's ORDER BY use the list's own names.
        if self.dialect == "mysql" and aliases and select.find(exp.Window):
            scope.aliases = aliases
        self.expressions(select.expressions, scope, aliases)
        scope.aliases = aliases | {item.output_name.lower() for item in select.expressions}
        # These clauses look in the select list first, where a * may have brought one of two namesakes.
        later = replace(scope, may_be_ambiguous=False) if "*" in scope.aliases else scope
        self.expressions(map(args.get, ("group", "having", "qualify", "order")), later)
        self.faults += find_misgrouped(select, scope, self.dialect, self._variables)
        return None if args.get("kind") or args.get("exclude") else self._output(select, scope)

    def _output(self, select: exp.Select, scope: Scope) -> Names:
        names: list[str] = []
        for item in select.expressions:
            if not item.is_star or isinstance(item, exp.Subquery):
                names.append(self._output_name(item))
                continue
            star = item if isinstance(item, exp.Star) else item.this
            sources = scope.sources if star is item else scope.named(item.text("table").lower())[:1]
            if not sources or any(source.names is None for source in sources) or item.args.get("db"):
                return None
            if star.args.get("rename") or star.args.get("ilike") or (star is item and not scope.may_be_ambiguous):
                return None
            left_out = {column.name.lower() for column in star.args.get("except_") or ()}
            for name in (name for source in sources for name in source.names or ()):
                if name.lower() not in left_out:
                    names.append(name)
                if name.lower() in scope.merged:
                    left_out.add(name.lower())
        return names

    def _output_name(self, item: exp.Expr) -> str:
        """Postgres names a cast after its column."""
        while self.dialect in ("postgres", "redshift") and isinstance(item, exp.Cast | exp.Paren):
            item = item.this
        return item.alias_or_name if isinstance(item, exp.Alias | exp.Column) else ""

    def add_joins(self, node: exp.Expr, scope: Scope) -> None:
        for join in node.args.get("joins") or ():
            left = list(scope.sources)
            self.add_source(join.this, scope)
            for name in join.args.get("using") or ():
                self.require(name.name, name, left)
                self.require(name.name, name, scope.sources[len(left) :])
            scope.may_be_ambiguous &= not join.method
            scope.merged |= {name.name.lower() for name in join.args.get("using") or ()}
            # ON sees only the sides of its own join, which matters for what is ambiguous.
            sides = replace(scope, may_be_ambiguous=scope.may_be_ambiguous and len(scope.sources) == 2)
            self.expressions([join.args.get("on")], sides)

    def add_source(self, node: exp.Expr, scope: Scope) -> Source:
        source = self._source(node, scope)
        source.names = None if node.args.get("pivots") else _renamed(source.names, node)
        scope.sources.append(source)
        self.add_joins(node, scope)
        return source

    def _source(self, node: exp.Expr, scope: Scope) -> Source:
        if isinstance(node, exp.Subquery) and isinstance(node.unnest(), exp.Query) and not node.this.args.get("alias"):
            return Source(node.alias, self.query(node.this, scope.parent or Scope()), node.alias or "the subquery")
        if isinstance(node, exp.Values) and self.dialect == "postgres":
            width = len(node.expressions[0].expressions)
            return Source(node.alias, [f"column{number + 1}" for number in range(width)], node.alias or "VALUES")
        parts = parts_of(node)
        if not parts or (len(parts) > 1 and self._has_paths and scope.named(parts[0].lower())):
            # A function, UNNEST or a nested join, whose own aliases are not followed.
            return Source(node.alias, None)
        alias = node.alias or parts[-1]
        for level in scope.chain() if len(parts) == 1 else ():
            if parts[0].lower() in level.with_names:
                return Source(alias, level.with_names[parts[0].lower()], parts[0])
        known = self._lookup(parts, start_of(node.this))
        self.tables += filter(None, [known])
        label = ".".join(parts)
        return Source(alias, known.names if known else None, "" if is_made_up(label) else label, known)

    def expressions(self, nodes: Iterable[exp.Expr | None], scope: Scope, nested_aliases: Iterable[str] = ()) -> None:
        for root in filter(None, nodes):
            for node in root.walk(bfs=False, prune=lambda node: isinstance(node, _OPAQUE)):
                if isinstance(node, exp.Query):
                    self.query(node, Scope(scope, aliases=set(nested_aliases)))
                elif isinstance(node, exp.Column) and is_column(node):
                    self._column(node, scope, nested_aliases)

    def _column(self, column: exp.Column, scope: Scope, unusable_aliases: Iterable[str]) -> None:
        path = [part.name for part in column.parts]
        # A qualifier may spell out the table's schema or dataset.
        skipped = next((index for index, part in enumerate(path[:-1]) if scope.named(part.lower())), 0)
        first, *rest = path[skipped:]
        if rest and (owners := scope.named(first.lower())):
            if rest[0] != "*" and (self._has_paths or len(rest) == 1):
                self.require(rest[0], column, owners)
        elif rest and not self._has_paths:
            if len(rest) == 1 and not any(not one.label for level in scope.chain() for one in level.sources):
                aliases = [source.alias for level in scope.chain() for source in level.sources]
                message = f"{first}.{rest[0]}: no table in FROM is called {first}"
                advice = did_you_mean(first, aliases) or f"the tables here are {', '.join(aliases) or 'none'}"
                self.faults.append(SqlMistake("unknown-name", start_of(column), message, advice))
        elif first.lower() not in self._variables and not (self.dialect == "redshift" and len(rest) > 1):
            self._bare_name(first, column, scope, unusable_aliases)

    def _bare_name(self, name: str, column: exp.Column, scope: Scope, unusable_aliases: Iterable[str]) -> None:
        if len(owners := scope.owners(name.lower())) > 1:
            message = f"the column {name} is ambiguous: {owners[0].label} and {owners[1].label} both have it"
            self.faults.append(SqlMistake("unknown-name", start_of(column), message, f"write {owners[0].alias}.{name}"))
        elif not scope.may_have(name.lower()):
            self.require(name, column, [source for level in scope.chain() for source in level.sources])
            if name.lower() in unusable_aliases:
                advice = f"the alias {name} cannot be used here; repeat its expression, or use a subquery"
                self.faults[-1] = self.faults[-1]._replace(help=advice)
            elif column.this.args.get("quoted") and self.dialect in ("postgres", "redshift"):
                advice = f"{self.faults[-1].help or ''}; text goes in single quotes".lstrip("; ")
                self.faults[-1] = self.faults[-1]._replace(help=advice)
        elif fault := find_outer_column(column, scope):
            self.faults.append(fault)

    def require(self, name: str, node: exp.Expr, sources: Sequence[Source]) -> None:
        if any(source.may_have(name.lower()) for source in sources):
            return
        labels = " or ".join(dict.fromkeys(source.label for source in sources))
        message = f"there is no column {name}" + (f" in {labels}" if labels else "")
        names = [name for source in sources for name in source.names or ()]
        tables = [source.known for source in sources if source.known]
        self.faults.append(unknown_column(message, name, start_of(node), names, tables))


def _renamed(names: Names, node: exp.Expr) -> Names:
    given = node.alias_column_names
    return None if names is None else [*given, *names[len(given) :]]
