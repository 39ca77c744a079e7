"""Foreign keys, checked when a statement ends. Redshift does not enforce them."""

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import REDSHIFT
from dagtest.fakes.databases.recording import fixture_path
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.storage.editor import Editor, key_value
from dagtest.fakes.databases.storage.tables import ForeignKey, Name, Row, Table
from dagtest.model.obstacles import Obstacle


def children(name: Name, session: DatabaseSession) -> list[tuple[Table, ForeignKey]]:
    return [(table, key) for table in session.workspace.tables() for key in table.foreign_keys if key.parent == name]


def enforce_foreign_keys(editor: Editor, session: DatabaseSession) -> None:
    if session.flavour is REDSHIFT:
        return
    table = editor.table
    for key in table.foreign_keys:
        positions = table.positions(key.columns)
        moved = [new for old, new in editor.changed if any(old[at] != new[at] for at in positions)]
        check_parents(table, key, [*editor.added, *moved], session)
    if editor.removed or editor.changed:
        for child, key in children(table.name, session):
            _follow(editor, session.table(child.name), key, session)


def check_parents(table: Table, key: ForeignKey, rows: list[Row], session: DatabaseSession) -> None:
    wanted = _values(table, key.columns, rows, session)
    if not wanted:
        return
    parent = session.table(key.parent)
    if wanted - _values(parent, key.parent_columns or parent.primary_key, list(parent.rows.values()), session):
        if parent.unfilled:
            stage = session.store.stage
            remedy = f"add {fixture_path(stage, session.flavour, parent.name)}"
            stage.gap(Obstacle("missing", f"nobody supplied rows for {parent.name}", remedy))
        raise Fault.NO_PARENT(table.name.table, key.name)


def _values(table: Table, columns: tuple[str, ...], rows: list[Row], session: DatabaseSession) -> set[Row]:
    positions = table.positions(columns)
    return {value for row in rows if (value := key_value(table, row, positions, session.flavour)) is not None}


def _follow(parent: Editor, child: Table, key: ForeignKey, session: DatabaseSession) -> None:
    """Carry out the key's action on the rows whose parent was deleted or given another value."""
    columns = key.parent_columns or parent.table.primary_key
    kept = _values(parent.table, columns, list(parent.rows.values()), session)
    removed = _values(parent.table, columns, parent.removed, session)
    renamed = _values(parent.table, columns, [old for old, _ in parent.changed], session) - kept
    actions = dict.fromkeys(renamed, key.on_update) | dict.fromkeys(removed, key.on_delete)
    if not actions:
        return
    editor, positions = Editor(child, session.flavour), child.positions(key.columns)
    for row_id, row in child.rows.items():
        value = key_value(child, row, positions, session.flavour) or ()
        match actions.get(value):
            case "RESTRICT":
                raise Fault.HAS_CHILDREN(parent.table.name.table, key.name)
            case "SET NULL":
                editor.update(row_id, tuple(None if at in positions else cell for at, cell in enumerate(row)))
            case "CASCADE" if value in removed:
                editor.delete(row_id)
            case str(action):
                raise UnsupportedError(f"carrying out {action} for the foreign key {key.name}")
    if editor.changed or editor.removed:
        session.write(editor.finish(), "modify", changed=len(editor.changed), removed=len(editor.removed))
        enforce_foreign_keys(editor, session)
