"""`dagtest render`."""

from pathlib import Path

import click

from dagtest.api import Workspace
from dagtest.cli.options import cache_option, env_option, locate, output_option, show_progress
from dagtest.report import terminal, write_output
from dagtest.report.renderings import rendering_spans, renderings_json
from dagtest.report.spans import plain


@click.command()
@click.argument("target", type=click.Path())
@click.option("--task", "tasks", metavar="ID", multiple=True, help="Show only this task; may be repeated.")
@click.option("--date", metavar="DATE", help="The run's logical date. The default is the latest scheduled run.")
@click.option(
    "--format", "format_name", type=click.Choice(["text", "json"]), default="text", help="The kind of output."
)
@output_option
@env_option
@cache_option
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
        report = workspace.render(relative[0] if relative else ".", tasks=tasks, date=date, envs=envs)
    if format_name == "json":
        write_output(renderings_json(report), output)
    elif output:
        write_output(plain(rendering_spans(report)), output)
    else:
        terminal.show(rendering_spans(report))
    return int(report.failed)
