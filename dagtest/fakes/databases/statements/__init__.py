"""The statements. Importing a module registers its own; a statement that none registers is unsupported."""

from dagtest.fakes.databases import functions
from dagtest.fakes.databases.statements import (
    alter,
    copy,
    create,
    cursors,
    drop,
    insert,
    load_data,
    merge,
    redshift_copy,
    select,
    settings,
    show,
    transactions,
    unload,
    update,
)
from dagtest.fakes.databases.translate import arithmetic, atoms, predicates

__all__ = [
    "alter",
    "arithmetic",
    "atoms",
    "copy",
    "create",
    "cursors",
    "drop",
    "functions",
    "insert",
    "load_data",
    "merge",
    "predicates",
    "redshift_copy",
    "select",
    "settings",
    "show",
    "transactions",
    "unload",
    "update",
]
