"""What loads, copies and query destinations do to a table's columns."""

from msgspec.structs import replace

from dagtest.model.sql import SqlProblem, TableChange
from dagtest.model.tables import Access
from dagtest.sql.schemas.exports import find_swapped
from dagtest.sql.schemas.flow import SchemaFlow
from dagtest.sql.schemas.known import Known, name_of
from dagtest.sql.text.foreign import WITH_TABLES
from dagtest.sql.text.made_up import is_made_up


def apply_change(change: TableChange, flow: SchemaFlow) -> SqlProblem | None:
    if change.like:
        service = change.access.uri.partition("://")[0]
        like = change.like if "://" in change.like else f"{service}://{change.like}"
        known = None if is_made_up(like) else flow.get(name_of(like, change.access.server))
    else:
        known = Known(tuple(change.columns), flow.origin) if change.columns else None
    if known and change.more_columns:
        known = replace(known, names_doubt=f"{flow.origin} adds columns that its schema does not list")
    access, name = change.access, name_of(change.access.uri, change.access.server)
    if known and not known.names_doubt and access.uri.startswith(("gs://", "s3://")):
        flow.export(access.uri, known.names)
    error = None
    if change.loaded_from and access.location:
        table = known or flow.get(name)
        targets = change.column_list or (table.names if table and (known or not table.names_doubt) else [])
        error = find_swapped(change.loaded_from, str(name), targets, flow, access.location)
    apply_write(access, known, flow)
    return error


def apply_write(access: Access, written: Known | None, flow: SchemaFlow) -> None:
    name = name_of(access.uri, access.server)
    if access.mode == "read" or name.service not in WITH_TABLES:
        return
    if is_made_up(access.uri):
        flow.lose_track()
        return
    if written and any(map(is_made_up, written.names)):
        written = None
    # Only BigQuery's jobs change a schema. The other engines' transfers fill a table that exists.
    reshapes = name.service == "bigquery"
    existing = flow.get(name)
    if access.mode == "drop":
        flow.put(name, None)
    elif access.mode == "replace" and reshapes and not (access.keeps_schema or access.partition or "$" in access.uri):
        flow.put(name, written or (existing and existing.doubted(f"{flow.origin} replaces the table")))
    elif existing is None and written:
        doubt = None if access.mode == "create" else f"{flow.origin} writes to a table that may have more columns"
        flow.put(name, replace(written, names_doubt=written.names_doubt or doubt))
    elif existing and reshapes and access.mode != "create":
        _extend(existing, written, access, flow)


def _extend(existing: Known, written: Known | None, access: Access, flow: SchemaFlow) -> None:
    """A job may be allowed to add fields."""
    name = name_of(access.uri, access.server)
    if written and (added := [column for column in written.columns if not existing.has(column.name)]):
        flow.put(name, replace(existing, columns=(*existing.columns, *added)))
    elif written is None and access.mode == "modify":
        flow.put(name, existing.doubted(f"{flow.origin} changes the table"))
