"""The manual's page of rules, made from their docstrings."""

from collections.abc import Mapping, Sequence

from dagtest.model.report import RuleInfo

_INTRO = """# Rules

`dagtest explain --markdown` writes this page from the rules' docstrings, and `dagtest explain RULE` shows one entry.
Each rule has a bad and a good example in `fixtures/rules/`. [Settings](settings.md#silencing-findings) tells how to
silence a finding, and [Architecture](architecture.md#adding-a-rule) how to add a rule.
"""


def rules_page(families: Mapping[str, Sequence[RuleInfo]]) -> str:
    parts = [_INTRO]
    for family, rules in families.items():
        parts.append(f"## {'SQL' if family == 'sql' else family.capitalize()}\n")
        parts += [f"### {rule.name}\n\n*{rule.severity.value.capitalize()}.* {rule.doc}\n" for rule in rules]
    return "\n".join(parts)
