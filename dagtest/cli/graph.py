"""`dagtest graph`."""

from pathlib import Path

import click

from dagtest.api import Workspace
from dagtest.api.targets import split_targets, unknown_target
from dagtest.cli.completion import environment_names
from dagtest.cli.options import cache_option, locate, output_options, show_progress
from dagtest.model.dags import DagFacts
from dagtest.model.report import Report
from dagtest.report import masked, write_output, write_spans
from dagtest.report.graph import VIEWS, WRITERS, terminal_spans
from dagtest.report.summary import file_outcomes
from dagtest.report.words import one_line


@click.command()
@click.argument("targets", metavar="[TARGET]...", nargs=-1, type=click.Path())
@click.option("--view", type=click.Choice(list(VIEWS)), default="tasks", help="What to draw.")
@click.option(
    "--env", metavar="NAME", shell_complete=environment_names, help="The default is the first that is not production."
)
@cache_option
@output_options(["text", *WRITERS])
def graph(
    targets: tuple[str, ...], view: str, format_name: str, env: str | None, output: Path | None, no_cache: bool
) -> int:
    """Draw tasks, DAG-to-DAG links and tables. A target is a file, a folder or a DAG id; none means all.

    \b
    Examples:
      dagtest graph orders
      dagtest graph --view tables --env PROD
      dagtest graph --view dags --format mermaid
      dagtest graph --format dot | dot -Tsvg > dags.svg
    """
    settings, relative = locate(targets)
    with Workspace(settings, cache=not no_cache, progress=show_progress) as workspace:
        files, dag_ids = split_targets(settings, workspace.discovery.candidates, relative)
        report = masked(workspace.check(envs=[settings.environment(env).name], baseline=False))
    dags, unloaded = _select(report, set(files), dag_ids)
    for path, cause in unloaded.items():
        click.echo(one_line(f"{path} is not drawn: {cause}"), err=True)
    if not dags:
        click.echo("There is no DAG to draw.", err=True)
    elif format_name == "text":
        write_spans(terminal_spans(dags, view), output)
    else:
        write_output(WRITERS[format_name](VIEWS[view](dags)), output)
    return int(bool(unloaded) or not dags)


def _select(report: Report, files: set[str], dag_ids: list[str]) -> tuple[list[DagFacts], dict[str, str]]:
    """The DAGs that were asked for, and why each file that may hold another gave none."""
    known = [dag.dag_id for dag in report.dags]
    unknown = [dag_id for dag_id in dag_ids if dag_id not in known]
    suspects = (set(report.files) if unknown else files) - {dag.path for dag in report.dags}
    unloaded = {
        path: outcome.findings[0].message if outcome.failed else outcome.gaps[0].reason
        for path, outcome in file_outcomes(report).items()
        if path in suspects and not outcome.passed
    }
    if unknown and not unloaded:
        raise unknown_target(unknown[0], known)
    return [dag for dag in report.dags if dag.path in files or dag.dag_id in dag_ids], unloaded
