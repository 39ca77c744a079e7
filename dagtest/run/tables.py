"""What the tables hold after a run."""

from collections.abc import Iterable, Sequence
from typing import Any

from dagtest.airflow.state import Run
from dagtest.fakes import Fakes
from dagtest.model.runs import TableSample, Touch

SAMPLE_ROWS = 10
SHOWN_ROWS = 1000
_OBJECT_STORES = ("s3://", "gs://")


def touches(run: Run) -> list[Touch]:
    return [touch for each in run.with_triggered() for result in each.all_results() for touch in result.touches]


def written_tables(run: Run, fakes: Fakes) -> list[TableSample]:
    """Return the first rows of each table that the run wrote and left in place."""
    uris = (touch.uri for touch in touches(run) if touch.mode != "read" and not touch.uri.startswith(_OBJECT_STORES))
    return _samples(fakes, uris, SAMPLE_ROWS)


def shown_tables(run: Run, fakes: Fakes, names: Sequence[str]) -> list[TableSample]:
    """Return the tables and objects with these URIs, or those that the run touched whose names end this way."""
    touched = [touch.uri for touch in touches(run)] if names else []
    uris = [
        uri
        for name in names
        for uri in ([name] if "://" in name else [uri for uri in touched if uri.endswith((f".{name}", f"/{name}"))])
    ]
    return _samples(fakes, uris, SHOWN_ROWS)


def _samples(fakes: Fakes, uris: Iterable[str], limit: int) -> list[TableSample]:
    samples = []
    for uri in dict.fromkeys(uris):
        try:
            names, rows = _read(fakes, uri)
        except Exception:
            # It was dropped, renamed or rolled back, and each fake says so in its service's own way.
            continue
        samples.append(TableSample(uri, names, [list(map(row.get, names)) for row in rows[:limit]], len(rows)))
    return samples


def _read(fakes: Fakes, uri: str) -> tuple[list[str], list[dict[str, Any]]]:
    if uri.startswith(_OBJECT_STORES):
        return ["line"], [{"line": line} for line in fakes.object(uri).decode(errors="replace").splitlines()]
    columns, rows = fakes.table(uri)
    return [column.name for column in columns], rows
