"""The facts of each task of one DAG."""

from collections.abc import Hashable
from datetime import datetime
from functools import cached_property
from typing import Any

from dagtest.airflow.schedule import Plan
from dagtest.inspect import mapping
from dagtest.inspect.code.functions import OwnFunction, uses
from dagtest.inspect.code.reader import read_code
from dagtest.inspect.links import links_of
from dagtest.inspect.operators import describe
from dagtest.inspect.operators.usage import Usage
from dagtest.inspect.rendering.context import LazyContext
from dagtest.inspect.rendering.environment import Templates
from dagtest.inspect.rendering.interval import interval_window
from dagtest.inspect.rendering.placeholders import unfilled_placeholders
from dagtest.inspect.rendering.renderer import Renderer, Rendering
from dagtest.inspect.rendering.stray import stray_jinja
from dagtest.inspect.scope import FileScope
from dagtest.inspect.site import Site
from dagtest.inspect.timing import awaited_dates, sample_plans
from dagtest.inspect.values import as_list, as_text, asset_name, error_text, is_a, is_mapped
from dagtest.model.code import Gap
from dagtest.model.dags import Task

_MOST_INSTANCES = 100
_CONNECTION_FIELDS = (
    "conn_id", "sql_conn_id", "source_conn_id", "destination_conn_id", "mysql_conn_id", "postgres_conn_id",
)  # fmt: skip
_SQL_FIELDS = ("sql", "query", "configuration")


class TaskInspector:
    def __init__(self, scope: FileScope, dag: Any, plan: Plan) -> None:
        self._scope, self._dag, self._plan = scope, dag, plan
        self._templates = Templates(dag, scope.settings.deploy_paths)
        self._context_names: dict[Hashable, set[str]] = {}

    def inspect(self, task: Any) -> Task:
        origin = self._scope.loaded.origin(self._dag)
        site = self._scope.site(origin.tasks.get(task.task_id) or origin.created, task.task_id.rpartition(".")[2])
        facts = Task(
            task_id=task.task_id,
            dag_id=self._dag.dag_id,
            env=self._scope.env.name,
            operator=task.operator_name,
            location=site.location,
            upstream=sorted(task.upstream_task_ids & self._dag.task_dict.keys()),
            trigger_rule=getattr(task.trigger_rule, "value", task.trigger_rule),
            mapped=is_mapped(task),
            outlets=[name for outlet in as_list(task.outlets) if (name := asset_name(outlet))],
        )
        try:
            facts.pulls += mapping.pulls(task, site)
            self._inspect_instances(task, site, facts)
        except Exception as error:
            # Operators are the user's own classes, and a constructor may refuse a made-up argument.
            cause = "its mapped arguments are known only when it runs" if facts.mapped else "dagtest cannot read it"
            facts.gaps.append(Gap(site.location, f"{cause} ({error_text(error)}); try `dagtest run`"))
        return facts

    def _inspect_instances(self, task: Any, site: Site, facts: Task) -> None:
        for count, operator in enumerate(mapping.instances(task)):
            if count == _MOST_INSTANCES:
                reason = f"only the first {count} of its mapped arguments are rendered; try `dagtest run`"
                facts.gaps.append(Gap(site.location, reason))
                return
            self._inspect_operator(operator, site, facts)

    def _inspect_operator(self, operator: Any, site: Site, facts: Task) -> None:
        scope = self._scope
        functions = scope.functions.of_task(operator)
        with Renderer(scope.session, self._templates, operator, self._plan, site, scope.settings.fixtures) as renderer:
            rendered = renderer.render()
            self._add_rendering(operator, renderer.result, site, facts)
            context = LazyContext(operator, lambda: renderer.context, self._context_names)
            read_code(scope, rendered, functions, site, context, facts)
        if renderer.result.may_push:
            facts.pushes = None
        facts.rendered = facts.rendered or self._shown_fields(rendered, renderer.result)
        facts.waits = is_a(operator, "BaseSensorOperator")
        facts.links += links_of(rendered, site, self._awaited)
        usage = Usage(scope.session, scope.env, rendered, site, facts, self._conn_ids)
        if field := _reassigned_field(operator, functions):
            usage.gap(field, f"its own code changes {field} before using it; try `dagtest run`")
        else:
            describe(usage, scope.settings.operators)

    def _add_rendering(self, operator: Any, rendering: Rendering, site: Site, facts: Task) -> None:
        facts.template_faults += rendering.faults
        facts.gaps += rendering.gaps
        facts.pulls += rendering.pulls
        facts.stray_jinja += stray_jinja(operator, rendering, site, self._scope.env)
        facts.misuses += unfilled_placeholders(operator, rendering, site)
        facts.interval_window = facts.interval_window or interval_window(rendering, site)

    def _shown_fields(self, rendered: Any, rendering: Rendering) -> dict[str, str]:
        """`render` shows every field. A check keeps only those that hold templates, as all that it keeps is cached."""
        is_check = self._scope.date is None
        names = [string.field for string in rendering.strings] if is_check else as_list(rendered.template_fields)
        values = {name: getattr(rendered, name, None) for name in names}
        return {name: as_text(value) for name, value in values.items() if not _is_blank(value)}

    def _awaited(self, sensor: Any) -> list[tuple[datetime, datetime]]:
        return awaited_dates(self._scope.session, self._dag, sensor, self._samples)

    @cached_property
    def _conn_ids(self) -> set[str]:
        """The database connections that the DAG's tasks name."""
        values = (getattr(task, field, None) for task in self._dag.tasks for field in _CONNECTION_FIELDS)
        return {value for value in values if isinstance(value, str)}

    @cached_property
    def _samples(self) -> list[Plan]:
        self._scope.reads_clock = True
        return sample_plans(self._scope.session, self._dag)


def _is_blank(value: Any) -> bool:
    is_empty = isinstance(value, str | list | tuple | dict) and not value
    return is_empty or value is None or is_a(value, "ArgNotSet")


def _reassigned_field(operator: Any, functions: list[OwnFunction]) -> str | None:
    methods = (own.code for own in functions if own.code.co_name in ("execute", "pre_execute"))
    stored = {use.name for method in methods for use in uses(method, "STORE_ATTR")}
    return next((field for field in _SQL_FIELDS if field in stored and hasattr(operator, field)), None)
