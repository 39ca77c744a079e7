"""JUnit XML: one test case for each file checked and for each task run. What was not checked is skipped."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dagtest.model.report import Report
from dagtest.model.runs import DagRun
from dagtest.report.results import all_runs, describe_state, failure_details, task_name
from dagtest.report.summary import FileOutcome, file_outcomes, told, without_tasks
from dagtest.report.text import format_finding
from dagtest.report.words import place, printable


def format_report(report: Report) -> str:
    suites = [_run_suite(run) for run in all_runs(report)]
    outcomes = file_outcomes(without_tasks(report)).items()
    cases = [_file_case(path, outcome) for path, outcome in outcomes if not suites or outcome.findings or outcome.gaps]
    if cases:
        suites.append(_suite("dagtest check", cases))
    root = Element("testsuites", name="dagtest")
    root.extend(suites)
    for total in ("tests", "failures"):
        root.set(total, str(sum(int(suite.attrib[total]) for suite in suites)))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _file_case(path: str, outcome: FileOutcome) -> Element:
    case = Element("testcase", classname="dagtest.check", name=printable(path))
    findings = "\n".join(map(format_finding, outcome.findings))
    gaps = "".join(f"{place(gap.path, gap.line)}: not checked: {told(gap)}\n" for gap in outcome.gaps)
    if outcome.failed:
        _add(case, "failure", findings + gaps, "; ".join(finding.message for finding in outcome.findings))
    elif outcome.gaps:
        _add(case, "skipped", findings + gaps, f"not checked: {outcome.gaps[0].reason}")
    elif findings:
        _add(case, "system-out", findings)
    return case


def _run_suite(run: DagRun) -> Element:
    cases = []
    for result in run.tasks:
        names = {"classname": printable(f"{run.dag}.{run.env}"), "name": printable(task_name(result))}
        case = Element("testcase", names, time=f"{result.seconds:.3f}")
        if result.state == "failed":
            details = "\n\n".join(f"{detail.title}:\n{detail.text}" for detail in failure_details(result))
            _add(case, "failure", details, describe_state(result))
        elif result.state != "success":
            _add(case, "skipped", "", describe_state(result))
        cases.append(case)
    return _suite(f"{run.dag} ({run.env})", cases)


def _suite(name: str, cases: list[Element]) -> Element:
    suite = Element("testsuite", name=printable(name), tests=str(len(cases)), errors="0")
    for total, tag in (("failures", "failure"), ("skipped", "skipped")):
        suite.set(total, str(sum(case.find(tag) is not None for case in cases)))
    suite.extend(cases)
    return suite


def _add(case: Element, tag: str, text: str, message: str | None = None) -> None:
    SubElement(case, tag, {"message": printable(message)} if message else {}).text = printable(text)
