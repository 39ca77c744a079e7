"""What the tables and objects hold after a run."""

import gzip
import io
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from typing import Any

from dagtest.airflow.state import ActiveRun
from dagtest.fakes import Fakes
from dagtest.fakes.objects import MAX_OBJECT_BYTES
from dagtest.model.runs import TableSample, Touch
from dagtest.services import service_of

SAMPLE_ROWS = 10
SHOWN_ROWS = 1000
WHOLE_ROWS = 100_000


def is_table(uri: str) -> bool:
    service = service_of(uri)
    return service is not None and service.kind == "tables"


def written_uris(runs: Iterable[ActiveRun]) -> list[str]:
    return [touch.uri for touch in _touches(runs) if touch.mode != "read"]


def named_uris(runs: Iterable[ActiveRun], names: Sequence[str]) -> list[str]:
    """The names that are URIs, and what the runs touched whose names end like the others."""
    touched = [touch.uri for touch in _touches(runs)] if names else []
    return [
        uri
        for name in names
        for uri in ([name] if "://" in name else [uri for uri in touched if uri.endswith((f".{name}", f"/{name}"))])
    ]


def contents(fakes: Fakes, uris: Iterable[str], limit: int) -> list[TableSample]:
    """The first rows of those that exist. An object's rows are its lines, unless it is a Parquet file."""
    samples = []
    for uri in dict.fromkeys(uris):
        try:
            names, rows = _read(fakes, uri)
        except Exception:
            # It was dropped, renamed or rolled back, and each fake says so in its service's own way.
            continue
        samples.append(TableSample(uri, names, [list(map(row.get, names)) for row in rows[:limit]], len(rows)))
    return samples


def _touches(runs: Iterable[ActiveRun]) -> list[Touch]:
    results = (result for run in runs for each in run.with_triggered() for result in each.all_results())
    return [touch for result in results for touch in result.touches]


def _read(fakes: Fakes, uri: str) -> tuple[list[str], list[dict[str, Any]]]:
    if is_table(uri):
        columns, rows = fakes.table(uri)
        return [column.name for column in columns], rows
    data = fakes.object(uri)
    if data.startswith(b"\x1f\x8b"):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_OBJECT_BYTES)
    if data.startswith(b"PAR1") and data.endswith(b"PAR1") and find_spec("pyarrow"):
        import pyarrow.parquet

        table = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data)).read(use_threads=False)
        return table.column_names, table.to_pylist()
    return ["line"], [{"line": line} for line in data.decode(errors="replace").splitlines()]
