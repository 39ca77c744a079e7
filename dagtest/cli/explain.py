"""`dagtest explain`."""

from contextlib import suppress
from itertools import groupby
from pathlib import Path

import click
from click.shell_completion import CompletionItem

from dagtest.model.errors import UsageError
from dagtest.repo.settings import load_settings
from dagtest.report import terminal
from dagtest.report.rules_page import rules_page
from dagtest.rules.registry import all_rules, matching


def _complete(context: click.Context, parameter: click.Parameter, start: str) -> list[CompletionItem]:
    return [CompletionItem(name) for name in all_rules(None) if name.startswith(start)]


@click.command()
@click.argument("rule", required=False, shell_complete=_complete)
@click.option("--markdown", is_flag=True, help="Write the manual page of all rules.")
def explain(rule: str | None, markdown: bool) -> None:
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
    if markdown:
        by_family = groupby(rules.values(), lambda each: each.family)
        terminal.write(rules_page({family: [each.info for each in group] for family, group in by_family}))
    elif rule is None:
        terminal.print_rules([each.info for each in rules.values()])
    for name in sorted(matching(rules, [rule])) if rule else ():
        terminal.print_rule(rules[name].info)
