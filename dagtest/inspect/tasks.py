"""The facts of each task of one DAG."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any

from dagtest.airflow.mapping import is_mapped
from dagtest.airflow.schedule import Plan
from dagtest.inspect import mapping
from dagtest.inspect.code.functions import OwnFunction, uses
from dagtest.inspect.code.reader import read_code
from dagtest.inspect.gates import Gates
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
from dagtest.inspect.sensors import SensorDates
from dagtest.inspect.site import Site
from dagtest.inspect.values import as_list, as_text, asset_name, is_a
from dagtest.model.code import TRY_RUN, Gap
from dagtest.model.dags import Task
from dagtest.model.errors import MissingTargetError

_MAX_INSTANCES = 100
_MAPPED_AT_RUN_TIME = "its mapped arguments are known only when it runs"
_CONNECTION_FIELDS = (
    "conn_id", "sql_conn_id", "source_conn_id", "destination_conn_id", "mysql_conn_id", "postgres_conn_id",
)  # fmt: skip
_CHECKED_FIELDS = (
    "sql", "query", "configuration", "bash_command", "image", "cmds", "arguments", "env_vars", "full_pod_spec",
    "pod_template_file", "command",
)  # fmt: skip


class TaskInspector:
    def __init__(self, scope: FileScope, dag: Any, plan: Plan) -> None:
        self._scope, self._dag, self._plan = scope, dag, plan
        self._templates = Templates(dag, scope.settings.deploy_paths)
        self._gates, self._sensor_dates = Gates(scope.functions, dag), SensorDates(scope, dag)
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
            facts.may_skip, facts.may_need_conf = self._gates.may_skip(task), self._gates.may_need_conf(task)
            facts.pulls += mapping.pulls(task, site)
            self._inspect_instances(task, site, facts)
        except MissingTargetError:
            raise
        except Exception as error:
            # Operators are the user's own classes, and a constructor may refuse a made-up argument.
            reason = _MAPPED_AT_RUN_TIME if facts.mapped else "dagtest cannot read it"
            info = self._scope.error_info(error, site.location)
            facts.gaps.append(Gap(site.location, reason, "unconfirmed", TRY_RUN, info))
        return facts

    def _inspect_instances(self, task: Any, site: Site, facts: Task) -> None:
        if mapping.takes_arguments_from_xcom(task):
            facts.gaps.append(Gap(site.location, _MAPPED_AT_RUN_TIME, "missing", TRY_RUN))
        for count, operator in enumerate(mapping.instances(task)):
            if count == _MAX_INSTANCES:
                reason = f"only the first {count} of its mapped arguments are rendered"
                facts.gaps.append(Gap(site.location, reason, remedy=TRY_RUN))
                return
            self._inspect_operator(operator, site, facts)

    def _inspect_operator(self, operator: Any, site: Site, facts: Task) -> None:
        scope = self._scope
        functions = scope.functions.of_task(operator)
        plan = replace(self._plan, kind="manual") if facts.may_need_conf else self._plan
        with Renderer(scope, self._templates, operator, plan, site) as renderer:
            rendered = renderer.render()
            self._add_rendering(operator, renderer.result, site, facts)
            context = LazyContext(operator, lambda: renderer.context, self._context_names)
            read_code(scope, rendered, functions, site, context, facts)
        if renderer.result.may_push:
            facts.pushes = None
        facts.rendered = facts.rendered or self._shown_fields(rendered, renderer.result)
        facts.waits = is_a(operator, "BaseSensorOperator")
        facts.links += links_of(rendered, site, lambda: self._sensor_dates.awaited(rendered, site, facts))
        usage = Usage(scope, rendered, site, facts, self._conn_ids)
        if field := _reassigned_field(operator, functions):
            usage.gap(field, f"its own code changes {field} before using it", TRY_RUN)
        else:
            describe(usage)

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

    @cached_property
    def _conn_ids(self) -> set[str]:
        """The database connections that the DAG's tasks name."""
        values = (getattr(task, field, None) for task in self._dag.tasks for field in _CONNECTION_FIELDS)
        return {value for value in values if isinstance(value, str)}


def _is_blank(value: Any) -> bool:
    is_empty = isinstance(value, str | list | tuple | dict) and not value
    return is_empty or value is None or is_a(value, "ArgNotSet")


def _reassigned_field(operator: Any, functions: list[OwnFunction]) -> str | None:
    methods = (own.code for own in functions if own.code.co_name in ("execute", "pre_execute"))
    stored = {use.name for method in methods for use in uses(method, "STORE_ATTR")}
    return next((field for field in _CHECKED_FIELDS if field in stored and hasattr(operator, field)), None)
