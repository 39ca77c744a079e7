"""Looks for a column left NULL while the input has it under a name that the code never uses, as after a rename."""

import re
from collections import Counter

from dagtest.model.runs import TableSample
from dagtest.run.probes.statements import mentions
from dagtest.run.probes.trial import Findings, Trial, evidence, fault, reads
from dagtest.run.tables import SHOWN_ROWS, contents, is_table

_MIN_ROWS = 2
_FILLED_KEY = re.compile(r"""["'](\w[\w -]*)["']\s*:\s*(?!\s|null|None|true|false|True|False|[{\[]|""|'')""")


def probe(trial: Trial) -> Findings:
    empty = [
        (table, name)
        for table in trial.sound_tables
        for index, name in enumerate(table.columns)
        if len(table.rows) >= _MIN_ROWS and all(row[index] is None for row in table.rows)
    ]
    read = (uri for result in trial.first.all_results() for uri in reads(result) if uri not in trial.generated)
    inputs = {one.uri: _fields(one) for one in contents(trial.fakes, read, SHOWN_ROWS)} if empty else {}
    for table, name in empty:
        fields = ((uri, field) for uri, names in inputs.items() for field in names if field not in table.columns)
        for uri, field in fields:
            if _resembles(field, name) and mentions(trial.text, name) and not re.search(rf"\b{field}\b", trial.text):
                message = f"{name} is NULL in every row of {table.uri}, and nothing reads the field {field} of {uri}"
                shown = evidence("written", table.columns, table.rows)
                yield fault("column-always-null", trial.first, trial.writers[table.uri].task, message, shown)
                break


def _fields(source: TableSample) -> list[str]:
    """The keys that have values in a file of JSON or in a table's JSON cells, or else the header of a CSV file."""
    keys = Counter(key for row in source.rows for cell in row for key in _FILLED_KEY.findall(str(cell)))
    if keys or is_table(source.uri) or len(source.rows) <= _MIN_ROWS:
        return [key for key, count in keys.items() if count >= _MIN_ROWS]
    return re.findall(r"\w[\w -]*", str(source.rows[0][0]))


def _resembles(field: str, column: str) -> bool:
    """As userId does user_id, and emailAddress does email."""
    one, other = _words(field), _words(column)
    return "".join(one) == "".join(other) or (one[:-1] == other and one[-1] in ("address", "name", "number", "value"))


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z\d]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
