"""Giving a dry run the tables that other DAGs create or load."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from dagtest.api.loading import Loading
from dagtest.model.jobs import Inspect, Ran, RunJob
from dagtest.model.sql import uri_of
from dagtest.workers.manager import Workers


def with_shared_tables(workers: Workers, jobs: Sequence[RunJob], results: Sequence[Ran]) -> dict[int, RunJob]:
    """The jobs worth doing again, by index: those that guessed at a table whose columns a DAG of the repository states.

    Learning those takes a check of every file, which a run that lacked no table is spared.
    """
    unknown: dict[str, dict[int, set[str]]] = defaultdict(dict)
    for index, (job, ran) in enumerate(zip(jobs, results, strict=True)):
        if not job.request.pdb and (uris := {uri for run in ran.runs for uri in run.unknown_tables}):
            unknown[job.request.env][index] = uris
    again = {}
    for env, by_job in unknown.items():
        loading = Loading(workers)
        loading.load([Inspect(path, env) for path in workers.discovery.candidates], set().union(*by_job.values()))
        for index, uris in by_job.items():
            shapes = [shape for shape in loading.shapes if uri_of(shape.key) in uris]
            if any(shape.columns and not (shape.names_doubt or shape.types_doubt) for shape in shapes):
                again[index] = replace(jobs[index], request=replace(jobs[index].request, shapes=shapes))
    return again
