"""Views and materialized views."""

from contextlib import suppress
from dataclasses import replace

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, SqlError, UnsupportedError
from dagtest.fakes.databases.flavour import POSTGRES, POSTGRES_FAMILY
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.statements.ddl.from_query import fields_of, fill_from_query, renamed
from dagtest.fakes.databases.statements.ddl.table_options import with_options
from dagtest.fakes.databases.statements.registry import Result, statement
from dagtest.fakes.databases.storage.tables import Name, Table
from dagtest.fakes.databases.translate.queries import query
from dagtest.fakes.databases.translate.scope import QueryScope
from dagtest.fakes.databases.translate.sources import table_parts
from dagtest.fakes.databases.translate.terms import Relation, StatementContext


def create_view(reader: Reader, scope: QueryScope, *, temporary: bool, replaces: bool) -> Result:
    context, session = scope.context, scope.context.session
    kind, lenient = reader.expect("VIEW", "MATERIALIZED VIEW"), reader.accept("IF NOT EXISTS")
    name = session.new_name(reader.dotted_name(), temporary)
    names = reader.enclosed(reader.name) if reader.sees("(") else []
    old = session.workspace.find(name)
    if old and lenient:
        return Result(f"CREATE {kind}")
    if old and not replaces:
        raise Fault.TABLE_EXISTS(name.table)
    # A data file may stand in for a view.
    if old and not (old.is_view or old.undeclared):
        raise Fault.WRONG_OBJECT(name.table, "VIEW")
    with_options(Table(name), reader, context)
    reader.expect("AS")
    node = reader.query()
    ending = reader.accept("WITH NO SCHEMA BINDING", "WITH NO DATA", "WITH DATA")
    reader.finish()
    view = Table(name, query=node, any_case=context.mysql)
    if ending == "WITH NO SCHEMA BINDING":
        view = _late_binding(view, node, names, scope)
    else:
        context.defining = True
        relation = query(node, scope)
        node.meta["names"], relation = relation.names, renamed(relation, names)
        depends_on = frozenset(() if context.mysql else context.reads)
        view = replace(view, fields=fields_of(relation, context), depends_on=depends_on)
        if kind == "MATERIALIZED VIEW":
            return Result("SELECT", _materialize(view, relation, context, empty=ending == "WITH NO DATA"))
        if old and old.is_view and not context.mysql:
            _check_replacement(old, view, session)
    context.reads.clear()
    session.write(view, "replace")
    return Result("CREATE VIEW")


def _late_binding(view: Table, node: exp.Expr, names: list[str], scope: QueryScope) -> Table:
    """Redshift looks for its tables and columns only when it is read. Until then they need not exist."""
    session, common = scope.context.session, {cte.alias.lower() for cte in node.find_all(exp.CTE)}
    tables = [table for table in node.find_all(exp.Table) if table.db or table.name.lower() not in common]
    if not all(table.db for table in tables):
        raise Fault.OTHER("All the relation names inside should be qualified when creating VIEW WITH NO SCHEMA BINDING")
    node.meta["late_names"] = names
    if all(session.workspace.find(session.resolve(table_parts(table, scope))) for table in tables):
        with suppress(SqlError):
            return replace(view, fields=fields_of(renamed(query(node, scope), names), scope.context))
    return replace(view, guessed=True)


def _materialize(view: Table, relation: Relation, context: StatementContext, *, empty: bool = False) -> int:
    live = context.session.loading_fixtures
    view = replace(view, materialized=True, live=live, unpopulated=empty and not live)
    return fill_from_query(view, relation, context, empty=empty or live)


def _check_replacement(old: Table, new: Table, session: DatabaseSession) -> None:
    if old.query and "late_names" in old.query.meta:
        return
    if session.flavour is not POSTGRES and len(old.fields) != len(new.fields):
        raise Fault.BAD_DEFINITION("cannot change number of columns in view")
    if [field.name for field in old.fields] != [field.name for field in new.fields[: len(old.fields)]]:
        raise Fault.BAD_DEFINITION("cannot drop or rename columns of a view")
    for before, after in zip(old.fields, new.fields, strict=False):
        # Lengths and precisions of computed columns are not followed closely enough to blame a change in them.
        widened = session.flavour is POSTGRES and before.type.kind == "int" and before.type != after.type
        if widened or before.type.kind != after.type.kind:
            raise Fault.BAD_DEFINITION(f'cannot change data type of view column "{before.name}"')


@statement("REFRESH MATERIALIZED VIEW", "definition", POSTGRES_FAMILY)
def refresh(reader: Reader, scope: QueryScope) -> Result:
    concurrently, view = reader.accept("CONCURRENTLY"), scope.context.table(reader.dotted_name())
    reader.accept("WITH DATA")
    reader.finish()
    if view.undeclared:
        raise UnsupportedError(f"refreshing {view.name} without its query; add its definition to the fixtures")
    if view.query is None or not view.materialized:
        raise Fault.WRONG_OBJECT(view.name.table, "materialized view")
    if concurrently and view.unpopulated:
        raise Fault.UNSUPPORTED("CONCURRENTLY cannot be used when the materialized view is not populated")
    if concurrently and not any(key.unique for key in view.keys):
        raise UnsupportedError(f"refreshing {view.name} concurrently, which needs a unique index that it lacks here")
    relation = renamed(query(view.query, scope), [field.name for field in view.fields])
    _materialize(view, relation, scope.context)
    return Result("REFRESH MATERIALIZED VIEW")


def dependent_views(name: Name, session: DatabaseSession) -> list[Table]:
    return [table for table in session.workspace.tables() if name in table.depends_on]


def follow_rename(old: Name, new: Name, session: DatabaseSession) -> None:
    """A view is bound to its tables, and not to their names."""
    for view in dependent_views(old, session):
        node = view.query and view.query.copy()
        for table in node.find_all(exp.Table) if node else ():
            if table.meta.get("resolved") == old:
                table.meta["resolved"] = new
        session.workspace.put(view.name, replace(view, query=node, depends_on=view.depends_on - {old} | {new}))


def refuse_if_viewed(table: Table, column: str, session: DatabaseSession) -> None:
    for view in dependent_views(table.name, session):
        if view.query and any(_may_use(node, column) for node in view.query.walk()):
            raise UnsupportedError(f"this change to {table.name}.{column}, which the view {view.name} may use")


def _may_use(node: exp.Expr, column: str) -> bool:
    match node:
        case exp.Star():
            return not isinstance(node.parent, exp.Anonymous)
        case exp.Join():
            return node.method == "NATURAL"
    return isinstance(node, exp.Identifier) and node.name.lower() == column.lower()
