"""The facts of each task of one DAG."""

import re
from collections import Counter
from functools import cached_property
from typing import Any

from dagtest.engine.inspection import mapping
from dagtest.engine.inspection.calls import call_mismatch
from dagtest.engine.inspection.functions import OwnFunction, global_loads
from dagtest.engine.inspection.links import links_of
from dagtest.engine.inspection.operators import describe
from dagtest.engine.inspection.reading import Reading
from dagtest.engine.inspection.scope import FileScope
from dagtest.engine.inspection.site import Site
from dagtest.engine.inspection.stray_jinja import jinja_in_function, stray_jinja
from dagtest.engine.inspection.templates import Renderer, Rendering, Templates
from dagtest.engine.inspection.timing import awaited_dates, sample_plans
from dagtest.engine.inspection.usage import Usage
from dagtest.engine.inspection.values import as_list, as_text, is_a, known
from dagtest.engine.schedule import Plan
from dagtest.model.code import Branch, Gap
from dagtest.model.dags import Task
from dagtest.model.findings import Location

_MOST_INSTANCES = 100
_BRANCHING = ("BranchMixIn", "BaseBranchOperator", "BranchPythonOperator", "BranchSQLOperator")
_OTHER_PUSHERS = ("multiple_outputs", "on_success_callback", "on_execute_callback", "on_failure_callback",
                  "on_retry_callback", "_pre_execute_hook", "_post_execute_hook")  # fmt: skip
_INTERVAL_END = r"\{\{[^}]*\bdata_interval_%s\b[^}]*\}\}"
_SHIFTED = re.compile(r"\b(add|subtract|ds_add|start_of|end_of|timedelta|replace)\(")


class TaskInspector:
    def __init__(self, scope: FileScope, dag: Any, plan: Plan) -> None:
        self._scope, self._dag, self._plan = scope, dag, plan
        self._templates = Templates(dag, scope.settings.deploy_paths)

    def inspect(self, task: Any) -> Task:
        scope = self._scope
        origin = scope.loaded.origin(self._dag)
        site = scope.site(origin.tasks.get(task.task_id) or origin.created, task.task_id.rpartition(".")[2])
        facts = Task(
            task_id=task.task_id,
            dag_id=self._dag.dag_id,
            env=scope.env.name,
            operator=task.operator_name,
            location=site.location,
            upstream=sorted(task.upstream_task_ids & self._dag.task_dict.keys()),
            trigger_rule=getattr(task.trigger_rule, "value", task.trigger_rule),
            mapped=hasattr(task, "expand_input"),
            outlets=[name for outlet in as_list(task.outlets) if (name := asset_name(outlet))],
        )
        try:
            for count, operator in enumerate(mapping.instances(task)):
                if count == _MOST_INSTANCES:
                    reason = f"only the first {count} of its mapped arguments are rendered; try `dagtest run`"
                    facts.gaps.append(Gap(site.location, reason))
                    break
                self._inspect_operator(operator, site, facts)
        except Exception as error:
            # Operators are the user's own classes, and a constructor may refuse a made-up argument.
            cause = "its mapped arguments are known only when it runs" if facts.mapped else "dagtest cannot read it"
            facts.gaps.append(Gap(site.location, f"{cause} ({type(error).__name__}: {error}); try `dagtest run`"))
        return facts

    def _inspect_operator(self, operator: Any, site: Site, facts: Task) -> None:
        scope = self._scope
        with Renderer(scope.session, self._templates, operator, self._plan, site, scope.settings.fixtures) as renderer:
            rendered = renderer.render()
            facts.call_mismatch = facts.call_mismatch or call_mismatch(rendered, site, lambda: set(renderer.context))
        rendering = renderer.result
        facts.template_faults += rendering.faults
        facts.gaps += rendering.gaps
        facts.pulls += rendering.pulls
        facts.stray_jinja += stray_jinja(operator, rendering, site, scope.env)
        facts.interval_window = facts.interval_window or _window(rendering, site)
        facts.waits = is_a(operator, "BaseSensorOperator")
        facts.links += links_of(
            rendered, site, lambda sensor: awaited_dates(scope.session, self._dag, sensor, self._samples)
        )
        # A check keeps only the fields that hold templates, as all that it keeps is cached.
        shown = as_list(operator.template_fields) if scope.date is not None else [s.field for s in rendering.strings]
        fields = {name: getattr(rendered, name, None) for name in shown}
        facts.rendered = facts.rendered or {name: as_text(value) for name, value in fields.items() if _has_value(value)}

        functions = scope.functions.of_task(operator)
        facts.runs_own_code = bool(functions)
        facts.unbound_names += scope.names.unbound(operator)
        usage = Usage(scope.session, scope.env, rendered, site, facts)
        if changed := _reassigned_fields(operator, functions):
            usage.gap(changed[0], f"its own code changes {changed[0]} before using it; try `dagtest run`")
        else:
            describe(usage, scope.settings.operators)
        if is_a(operator, *_BRANCHING):
            facts.branch = _declared_branch(rendered, site)
        for own in functions:
            self._read(own, rendered, facts)

    def _read(self, own: OwnFunction, operator: Any, facts: Task) -> None:
        if not (node := own.node):
            return
        is_shared = own.module.path != self._scope.loaded.path or self._uses[own.function.__code__] > 1
        is_told = bool(getattr(operator, "op_kwargs", 1) or operator.op_args or own.function.__closure__)
        reading = Reading(own, node, operator, is_shared and is_told, any(self._scope.functions.called_by(own)))
        facts.pulls += reading.pulls()
        facts.stray_jinja += jinja_in_function(operator, own)
        if _pushes_only_from(own, operator) and (keys := reading.pushed_keys()) is not None:
            facts.pushes = [key for key in keys if key != "return_value" or operator.do_xcom_push]
        facts.interval_window = facts.interval_window or reading.interval_window()
        if facts.branch and own.function.__name__ not in ("execute", "pre_execute", "post_execute"):
            # A decorator may change what the function returns.
            is_bare = own.function is getattr(operator, "python_callable", own.function)
            facts.branch = reading.branch(sorted(operator.downstream_task_ids)) if is_bare else facts.branch

    @cached_property
    def _uses(self) -> Counter[object]:
        tasks = (task for dag in self._scope.loaded.dags for task in dag.tasks)
        return Counter(getattr(getattr(task, "python_callable", None), "__code__", None) for task in tasks)

    @cached_property
    def _samples(self) -> list[Plan]:
        self._scope.reads_clock = True
        return sample_plans(self._scope.session, self._dag)


def asset_name(asset: Any) -> str | None:
    name = getattr(asset, "uri", None) or getattr(asset, "name", None)
    return name if isinstance(name, str) else None


def _has_value(value: Any) -> bool:
    return (
        value is not None
        and not is_a(value, "ArgNotSet")
        and not (isinstance(value, str | list | tuple | dict) and not value)
    )


def _pushes_only_from(own: OwnFunction, operator: Any) -> bool:
    is_stock = type(operator).__name__ in ("PythonOperator", "_PythonDecoratedOperator")
    hooks = (getattr(operator, name, None) for name in _OTHER_PUSHERS)
    return is_stock and own.function is operator.python_callable and not any(hooks)


def _window(rendering: Rendering, site: Site) -> Location | None:
    uses = {
        end: [
            (string, found[0])
            for string in rendering.strings
            for found in re.finditer(_INTERVAL_END % end, string.template)
        ]
        for end in ("start", "end")
    }
    if all(uses.values()) and not any(_SHIFTED.search(text) for found in uses.values() for _, text in found):
        string, text = uses["start"][0]
        return site.place(string.template, text, string.field)
    return None


def _declared_branch(operator: Any, site: Site) -> Branch:
    fields = ("follow_task_ids_if_true", "follow_task_ids_if_false")
    sides = {field: as_list(getattr(operator, field, None)) for field in fields}
    if not all(ids and all(map(known, ids)) for ids in sides.values()):
        return Branch()
    return Branch([(id, site.argument(field)) for field, ids in sides.items() for id in ids], list(sides.values()))


def _reassigned_fields(operator: Any, functions: list[OwnFunction]) -> list[str]:
    methods = (own.function for own in functions if own.function.__name__ in ("execute", "pre_execute"))
    stored = {name for method in methods for name, _, _ in global_loads(method.__code__, ("STORE_ATTR",))}
    return [field for field in ("sql", "query", "configuration") if field in stored and hasattr(operator, field)]
