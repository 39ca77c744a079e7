"""Operators that start a Kubernetes pod or a Docker container."""

import re
from collections.abc import Callable
from pathlib import Path

from dagtest.airflow.containers import build_container
from dagtest.airflow.private import GIVEN_ARGUMENTS
from dagtest.inspect.operators.shell.syntax import check_syntax
from dagtest.inspect.operators.usage import Usage
from dagtest.inspect.values import error_text, strings
from dagtest.model.code import TRY_RUN, Gap
from dagtest.model.findings import Location
from dagtest.model.sql import MADE_UP

_RUNS_SCRIPT = re.compile(r"(?:/usr)?(?:/bin/)?(?:ba)?sh -\w*c\w*")
# A quote ends one line and another starts the next, with no comma between them.
_JOINED = re.compile(r"""["']([^"'\n]*[^\s"'=,\\])["'][ \t]*(?:#.*)?\n\s*[fr]?["']([^\s"'=][^"'\n]*)""")
# A short flag may well be glued to its value.
_FLAG = re.compile(r"--[A-Za-z](?:[\w-]*\w)?")


def container(use: Usage) -> None:
    template = use.get("pod_template_file")
    if isinstance(template, str) and template != MADE_UP and "\n" not in template and not Path(template).is_file():
        use.gap("pod_template_file", f"the pod template {template} is not here", "map it in deploy-paths", "missing")
        return
    if not (built := build_container(use.operator)):
        use.gap("image", f"dagtest cannot build the container of {type(use.operator).__name__}")
        return
    if built.error:
        _note_error(use, built.error)
    methods = [own for own in use.scope.functions.of_task(use.operator) if own.code.co_name.endswith("execute")]
    for fault in built.faults:
        if any(own.names & {fault.field, "volumes"} for own in methods):
            use.gap(fault.field, f"{fault.reason}, unless the operator's own code mends that", TRY_RUN)
        elif use.scope.may_be_unset(fault.value):
            use.gap(fault.field, fault.reason, "supply the Variable or environment variable behind it", "missing")
        else:
            use.refuse(fault.field, fault.reason, near=fault.value if isinstance(fault.value, str) else "")
    words = list(strings(built.command))
    field = next(filter(use.get, ("arguments", "cmds")), "command")
    if len(words) > 2 and _RUNS_SCRIPT.fullmatch(" ".join(words[:2])):
        check_syntax(use, words[2], lambda: use.site.lines(words[2], field))
    elif any("-" in word for word in words):
        _find_missing_commas(use, field, words)


def _note_error(use: Usage, error: Exception) -> None:
    reason = f"the provider cannot build the container: {error_text(error)}"
    rendered = [use.get(name) for name in use.get("template_fields")]
    given = list(GIVEN_ARGUMENTS.of(use.operator).values())
    if any(map(use.scope.may_be_unset, (*given, *strings([rendered, given])))):
        info = use.scope.error_info(error, use.site.location)
        reason = "the container cannot be built with the values that were supplied"
        use.facts.gaps.append(Gap(use.site.location, reason, "unconfirmed", error=info))
    else:
        use.refuse("", " ".join(use.session.code.portable(reason).split()))


def _find_missing_commas(use: Usage, field: str, words: list[str]) -> None:
    """Python joins two adjacent strings, which glues a flag to its neighbour."""
    sources = use.site.sources
    for path in dict.fromkeys(frame.path for frame in use.site.stack):
        text = sources.text(path)
        for found in _JOINED.finditer(text):
            left, right = found.groups()
            if flag := _FLAG.match(right):
                glued = re.compile(rf"[^\s=]{re.escape(flag[0])}(?![\w-])")
            elif _FLAG.fullmatch(left) and not right.startswith(("-", "_")):
                glued = re.compile(rf"^{re.escape(left + right.partition('{')[0])}[^\s=]*$(?<!^{re.escape(left)})")
            else:
                continue
            if word := next(filter(glued.search, words), None):
                reason = f"a comma is missing after {left!r}, so the container gets {word!r} as one argument"
                use.refuse_at(Location(path, text.count("\n", 0, found.start()) + 1), field, reason)


OPERATORS: dict[str, Callable[[Usage], None]] = {"KubernetesPodOperator": container, "DockerOperator": container}
