"""Those of Redshift's own system tables that ETL code reads."""

from collections.abc import Iterator

from dagtest.fakes.databases.catalog.information_schema import COLUMNS, TABLES, columns, tables
from dagtest.fakes.databases.catalog.listing import lists, visible_tables
from dagtest.fakes.databases.flavour import REDSHIFT
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.storage.tables import Row

lists("pg_catalog.svv_tables", TABLES, [REDSHIFT])(tables)
lists("pg_catalog.svv_columns", COLUMNS, [REDSHIFT])(columns)


@lists("pg_catalog.pg_table_def", "schemaname tablename column type notnull:bool", [REDSHIFT])
def _table_definitions(session: DatabaseSession) -> Iterator[Row]:
    """As in Redshift, it shows only the schemas on the search path."""
    for table in visible_tables(session):
        if table.name.schema in session.search_path:
            yield from ((*table.name, field.name, str(field.type), field.required) for field in table.fields)


@lists("pg_catalog.svv_table_info", "database schema table tbl_rows:int", [REDSHIFT])
def _table_sizes(session: DatabaseSession) -> Iterator[Row]:
    """As in Redshift, it leaves out empty tables."""
    names = [table.name for table in visible_tables(session) if table.query is None]
    for name in names:
        if name not in session.store.state.unusable and (rows := session.table(name).rows):
            yield session.database, *name, len(rows)


@lists(
    "pg_catalog.stl_load_errors",
    "query:int starttime:timestamp filename line_number:int colname type raw_line raw_field_value err_reason",
    [REDSHIFT],
)
def _load_errors(session: DatabaseSession) -> Iterator[Row]:
    return iter(session.store.state.load_errors)
