"""CREATE TABLE and CREATE VIEW, which share the words that may come before TABLE or VIEW."""

from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.statements.ddl.create_table import create_table
from dagtest.fakes.databases.statements.ddl.views import create_view
from dagtest.fakes.databases.statements.registry import Result, statement
from dagtest.fakes.databases.translate.scope import QueryScope


@statement("CREATE", "definition")
def create(reader: Reader, scope: QueryScope) -> Result:
    replaces = bool(reader.accept("OR REPLACE"))
    while reader.accept("ALGORITHM =", "DEFINER =", "SQL SECURITY", "@"):
        reader.take()
    reader.accept("LOCAL", "GLOBAL")
    temporary = reader.accept("TEMPORARY", "TEMP", "UNLOGGED").startswith("TEMP")
    if not replaces and reader.accept("TABLE"):
        return create_table(reader, scope, temporary)
    if reader.sees("VIEW", "MATERIALIZED VIEW"):
        return create_view(reader, scope, temporary=temporary, replaces=replaces)
    raise UnsupportedError(f"CREATE {reader.word()}")
