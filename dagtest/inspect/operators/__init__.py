"""The operator table: by class name, a function that tells an operator's SQL, reads and writes.

A subclass has the entry of its nearest listed base. The `operators` setting adds entries.
"""

import re
from collections.abc import Callable

from dagtest.inspect.operators import bigquery, bigquery_resources, containers, databases, standard, storage
from dagtest.inspect.operators.usage import Usage
from dagtest.inspect.values import as_list, known, looks_like_sql, strings
from dagtest.model.settings import OperatorEntry
from dagtest.model.sql import MADE_UP

OPERATORS: dict[str, Callable[[Usage], object]] = {
    name: entry
    for table in (databases, bigquery, bigquery_resources, storage, containers, standard)
    for name, entry in table.OPERATORS.items()
}


def describe(usage: Usage) -> None:
    own_entries = usage.scope.settings.operators
    for kind in type(usage.operator).__mro__:
        if entry := own_entries.get(f"{kind.__module__}.{kind.__name__}", own_entries.get(kind.__name__)):
            return _from_settings(usage, entry)
        if kind.__name__ in OPERATORS and kind.__module__.startswith("airflow."):
            OPERATORS[kind.__name__](usage)
            return None
    return _note_unread_sql(usage)


def _note_unread_sql(usage: Usage) -> None:
    name = type(usage.operator).__name__
    for field in as_list(usage.get("template_fields")):
        if any(field in ("sql", "hql") or looks_like_sql(text) for text in strings(usage.get(field))):
            remedy = f"give its field and dialect under [operators.{name}] in the settings"
            usage.gap(field, f"dagtest does not know how {name} runs the SQL in {field}", remedy)


def _from_settings(usage: Usage, entry: OperatorEntry) -> None:
    for field in entry.sql:
        if entry.connection:
            usage.database_sql(field, usage.get(entry.connection), entry.dialect)
        else:
            project = usage.project() if entry.dialect == "bigquery" else None
            usage.sql(field.partition(".")[0], usage.get(*field.split(".")), entry.dialect, project=project)
    for pattern in entry.reads:
        usage.touch("", _filled(pattern, usage), "read")
    for pattern in entry.writes:
        usage.change("", _filled(pattern, usage), "modify")


def _filled(pattern: str, usage: Usage) -> str:
    def attribute(found: re.Match[str]) -> str:
        value = usage.get(*found[1].split("."))
        return value if known(value) else MADE_UP

    return re.sub(r"\{([\w.]+)\}", attribute, pattern)
