"""Looks for a repeated primary key in what the run wrote. BigQuery and Redshift do not enforce one."""

from collections import Counter

from dagtest.model.runs import TableSample
from dagtest.run.probes.trial import PASSED, Findings, Trial, evidence, fault


def probe(trial: Trial) -> Findings:
    for table in trial.sound_tables:
        key = trial.primary_keys[table.uri]
        if not key or not set(key) <= set(table.columns):
            continue
        writer = trial.writers[table.uri]
        if repeated := _repeated(table, key):
            if trial.generated:
                yield f"the rows of {trial.generated[0]} are generated, so a repeated key in {table.uri} shows nothing"
                continue
            repeated -= {one for before in trial.supplied if before.uri == table.uri for one in _repeated(before, key)}
        if rows := [row for row, one in zip(table.rows, _keys(table, key), strict=True) if one in repeated]:
            message = f"it leaves several rows for one {', '.join(key)} in {table.uri}, whose primary key that is"
            shown = evidence("rows that share a key", table.columns, sorted(rows, key=str))
            yield fault("primary-key-repeats", trial.first, writer.task, message, shown)
        yield PASSED


def _keys(table: TableSample, key: tuple[str, ...]) -> list[str]:
    indexes = [table.columns.index(name) for name in key if name in table.columns]
    return [repr([row[index] for index in indexes]) for row in table.rows]


def _repeated(table: TableSample, key: tuple[str, ...]) -> set[str]:
    return {one for one, count in Counter(_keys(table, key)).items() if count > 1}
