"""Applying rules, and merging what they yield so that one cause gives one finding."""

from collections.abc import Iterable

from dagtest.model.findings import Finding, NotChecked, Problem, Severity
from dagtest.model.settings import Settings
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import Rule, all_rules, matching, own_rule_error


def selected_rules(settings: Settings) -> list[Rule]:
    rules = all_rules(settings)
    matching(rules, settings.severity)
    names = matching(rules, settings.select or ["*"]) - matching(rules, settings.ignore)
    return [each for name, each in rules.items() if name in names]


def apply(rules: Iterable[Rule], snapshot: Snapshot) -> tuple[list[Finding], list[NotChecked]]:
    findings: dict[tuple[object, ...], Finding] = {}
    not_checked: list[NotChecked] = []
    for each in rules:
        for item in _results(each, snapshot):
            if isinstance(item, NotChecked):
                not_checked.append(item)
                continue
            key = (each.name, item.location.path, item.location.line, item.cause or item.message)
            if key not in findings:
                findings[key] = _finding(each, item, snapshot)
            _merge(findings[key], item, snapshot)
    for finding in findings.values():
        finding.envs = [each.name for each in snapshot.settings.environments if each.name in finding.envs]
        finding.affects = sorted(set(finding.affects))
        finding.other_tasks = [ids for ids in dict.fromkeys(finding.other_tasks) if ids != (finding.dag, finding.task)]
    return sorted(findings.values(), key=lambda finding: (finding.path, finding.line or 0, finding.rule)), not_checked


def _results(rule: Rule, snapshot: Snapshot) -> list[Problem | NotChecked]:
    try:
        return list(rule.check(snapshot))
    except Exception as error:
        if rule.family == "own":
            raise own_rule_error(rule.check.__code__.co_filename, error) from None
        raise


def _finding(rule: Rule, problem: Problem, snapshot: Snapshot) -> Finding:
    return Finding(
        rule=rule.name,
        severity=Severity(snapshot.settings.severity.get(rule.name) or problem.severity or rule.severity),
        message=problem.message,
        help=problem.help,
        path=problem.location.path,
        line=problem.location.line,
        column=problem.location.column,
        dag=problem.dag,
        task=problem.task,
        details=list(problem.details),
    )


def _merge(finding: Finding, problem: Problem, snapshot: Snapshot) -> None:
    finding.envs += set(problem.envs).difference(finding.envs)
    dag = snapshot.dag(problem.dag, problem.envs[0]) if problem.dag and problem.envs else None
    finding.other_tasks += [(problem.dag, problem.task)] if problem.dag and problem.task else []
    finding.affects += problem.affects or ([dag.path] if dag else [])
