"""`dagtest import`."""

from pathlib import Path

import click

from dagtest.model.errors import UsageError
from dagtest.repo.settings import load_settings
from dagtest.report import terminal
from dagtest.report.spans import block, line
from dagtest.report.words import count
from dagtest.setup.importing import plan_import
from dagtest.setup.importing.queries import QUERIES

_SERVICE = click.Choice(list(QUERIES))


@click.command("import", short_help="Turn exported or existing table schemas into fixtures.")
@click.argument("files", nargs=-1, type=click.Path(exists=True, path_type=Path), metavar="[FILE]...")
@click.option("--query", type=_SERVICE, help="Print the query to run in this database's console, and stop.")
@click.option("--service", type=_SERVICE, help="The database that the files describe, if they do not say.")
@click.option("--into", default="", metavar="NAME", help="The schema, or project.dataset, of tables that name none.")
@click.option("--force", is_flag=True, help="Replace fixtures that differ.")
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
def import_(
    files: tuple[Path, ...], query: str | None, service: str | None, into: str, force: bool, dry_run: bool
) -> int:
    """Write a fixture for each table in an export of INFORMATION_SCHEMA.COLUMNS, saved as CSV or JSON.

    A FILE may also be DDL, a JSON schema, dbt's catalog.json, or a folder of those.

    \b
    Examples:
      dagtest import --query postgres     print the query whose result to save
      dagtest import columns.csv
      dagtest import target/catalog.json --service bigquery
    """
    if bool(query) == bool(files):
        raise UsageError("give either the files to import, or --query SERVICE for the query that makes one")
    if query:
        click.echo(f"{QUERIES[query]};")
        return 0
    plan = plan_import(load_settings(Path.cwd()), files, service, into, force)
    terminal.show(plan.spans())
    if not dry_run:
        plan.apply()
    outcome = f"{'Would write' if dry_run else 'Wrote'} {count(len(plan.edits), 'file')}."
    terminal.show(line((outcome if plan.edits else "Nothing to change.", "title")))
    for note in plan.notes:
        terminal.show(block(note, "  "))
    return 0
