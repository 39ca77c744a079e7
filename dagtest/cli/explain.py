"""`dagtest explain`."""

from contextlib import suppress
from pathlib import Path

import click
from click.shell_completion import CompletionItem

from dagtest.model.errors import UsageError
from dagtest.repo.settings import load_settings
from dagtest.report import terminal
from dagtest.rules.registry import all_rules, matching


def _complete(context: click.Context, parameter: click.Parameter, start: str) -> list[CompletionItem]:
    return [CompletionItem(name) for name in all_rules(None) if name.startswith(start)]


@click.command()
@click.argument("rule", required=False, shell_complete=_complete)
def explain(rule: str | None) -> None:
    """List the rules, or explain one.

    \b
    Examples:
      dagtest explain
      dagtest explain join-always-skipped
      dagtest explain 'sql-*'
    """
    settings = None
    with suppress(UsageError):  # Outside a repository there are still the built-in rules.
        settings = load_settings(Path.cwd())
    rules = all_rules(settings)
    if rule is None:
        terminal.print_rules([each.info for each in rules.values()])
    for name in sorted(matching(rules, [rule])) if rule else ():
        terminal.print_rule(rules[name].info)
