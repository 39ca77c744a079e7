"""`dagtest run`."""

import json
from typing import Any

import click
from msgspec.structs import replace

from dagtest import api
from dagtest.api.targets import split_targets
from dagtest.cli.baseline import save_baseline, update_baseline_option
from dagtest.cli.options import Display, cache_option, date_option, display_options, env_option, locate, show_progress
from dagtest.model.errors import UsageError
from dagtest.model.report import Report
from dagtest.model.runs import RunRequest
from dagtest.report.results import all_runs


@click.command()
@click.argument("targets", metavar="[TARGET]...", nargs=-1, type=click.Path())
@click.option("--task", "tasks", metavar="ID", multiple=True, help="Run only this task; may be repeated.")
@click.option("--with-upstream", is_flag=True, help="Also run what the tasks depend on.")
@date_option
@click.option("--conf", metavar="JSON", default="{}", help="The run's conf.")
@click.option(
    "--stub", "stubs", metavar="TASK[=JSON]", multiple=True, help="Do not run this task; let it return this value."
)
@click.option("--show", metavar="TABLE", multiple=True, help="Print a table as the run leaves it.")
@click.option("--twice", is_flag=True, help="Run again for the same date, and report what fails or multiplies.")
@click.option("--probe", is_flag=True, help="Also try reruns, late runs, other dates and failures. Includes --twice.")
@click.option(
    "--fuzz", metavar="N", type=click.IntRange(0), default=0, help="Run on N sets of generated rows and dates."
)
@click.option("--seed", metavar="N", type=int, default=0, help="Another seed gives --fuzz other inputs.")
@click.option("--pdb", is_flag=True, help="Open a debugger where a task fails.")
@click.option("--shard", metavar="I/N", help="Run the I-th of N equal parts, for a CI matrix.")
@click.option("--since", metavar="REF", help="Run what has changed since the branch left REF, and compare the data.")
@update_baseline_option
@env_option
@cache_option
@display_options
def run(
    targets: tuple[str, ...],
    tasks: tuple[str, ...],
    with_upstream: bool,
    date: str | None,
    conf: str,
    stubs: tuple[str, ...],
    show: tuple[str, ...],
    twice: bool,
    probe: bool,
    fuzz: int,
    seed: int,
    pdb: bool,
    shard: str | None,
    since: str | None,
    update_baseline: bool,
    envs: tuple[str, ...],
    no_cache: bool,
    display: Display,
) -> int:
    """Dry-run DAGs on the fakes. A target is a file, a folder or a DAG id; none means all.

    \b
    Examples:
      dagtest run
      dagtest run orders --date 2024-02-29 --show sales.daily
      dagtest run dags/orders.py --task load --with-upstream
      dagtest run orders --stub notify --twice
      dagtest run --probe
      dagtest run orders --date 2024-03-01..2024-03-07
      dagtest run --since origin/main
      dagtest run --output report.html
    """
    settings, relative = locate(targets)
    if since and (fuzz or pdb):
        raise UsageError("--since compares two runs on the same inputs, so it goes with neither --fuzz nor --pdb")
    if probe and (fuzz or pdb):
        raise UsageError("--probe fails tasks on purpose and resets the data, so it goes with neither --fuzz nor --pdb")
    if update_baseline and (relative or tasks or shard or since):
        raise UsageError("a baseline covers the whole repository: give no targets, --task, --shard or --since")
    request = RunRequest(
        env=settings.environment().name,
        tasks=list(tasks),
        with_upstream=with_upstream,
        date=date,
        conf=_conf(conf),
        stubs=dict(map(_stub, stubs)),
        assume=True,
        twice=twice,
        probe=probe,
        show=list(show),
        pdb=pdb,
    )
    judged = replace(settings, baseline="") if update_baseline else settings
    with api.Workspace(judged, cache=not no_cache, progress=show_progress, interactive=pdb) as workspace:
        if shard:
            files, dag_ids = split_targets(settings, workspace.discovery.candidates, relative)
            if not (relative := api.shard(files + dag_ids, shard)):
                return display.show(Report(preset=settings.preset))
        if since:
            from dagtest.api.run_change import run_change

            report = run_change(workspace.workers, since, relative, request, envs)
        else:
            report = workspace.run(relative, request, envs=envs, fuzz=fuzz, seed=seed)
        if update_baseline:
            return save_baseline(settings, report, "run")
        if not (report.runs or report.findings or report.not_checked or shard or since):
            raise UsageError(f"there is no DAG in {', '.join(targets)}")
        if display.format == "html":
            named = {each.dag for each in report.findings} | {each.dag for each in report.not_checked}
            named |= {each.dag for each in all_runs(report)}
            report.dags = [dag for dag in workspace.check(envs=report.envs).dags if dag.dag_id in named]
    return display.show(report)


def _conf(text: str) -> dict[str, Any]:
    advice = """--conf must be a JSON object, such as '{"day": 1}'"""
    conf = _json(text, advice)
    if not isinstance(conf, dict):
        raise UsageError(advice)
    return conf


def _stub(text: str) -> tuple[str, Any]:
    task, _, value = text.partition("=")
    return task, _json(value or "null", f"""the value of a stub must be JSON, as in --stub '{task}="text"'""")


def _json(text: str, advice: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise UsageError(advice) from None
