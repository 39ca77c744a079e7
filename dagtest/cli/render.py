"""`dagtest render`."""

from pathlib import Path

import click

from dagtest.api import Workspace
from dagtest.cli.options import cache_option, date_option, env_option, locate, output_options, show_progress
from dagtest.report import masked, write_output, write_spans
from dagtest.report.renderings import rendering_spans, renderings_json


@click.command(short_help="Print rendered templates and SQL.")
@click.argument("target", type=click.Path())
@click.option("--task", "tasks", metavar="ID", multiple=True, help="Show only this task; may be repeated.")
@date_option
@env_option
@cache_option
@output_options(["text", "json"])
def render(
    target: str,
    tasks: tuple[str, ...],
    date: str | None,
    format_name: str,
    output: Path | None,
    envs: tuple[str, ...],
    no_cache: bool,
) -> int:
    """Print the rendered templates and SQL of a file, a folder or a DAG.

    \b
    Examples:
      dagtest render orders
      dagtest render dags/orders.py --task load --date 2024-02-29 --env PROD
    """
    settings, relative = locate([target])
    with Workspace(settings, cache=not no_cache, progress=show_progress) as workspace:
        report = masked(workspace.render(relative[0] if relative else ".", tasks=tasks, date=date, envs=envs))
    if format_name == "json":
        write_output(renderings_json(report), output)
    else:
        write_spans(rendering_spans(report), output)
    return int(report.failed)
