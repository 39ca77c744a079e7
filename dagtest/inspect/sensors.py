"""The logical dates that an ExternalTaskSensor waits for."""

from datetime import datetime
from functools import cached_property
from typing import Any

from dagtest.airflow.private import SENSOR_DATE_FUNCTION
from dagtest.airflow.schedule import Plan
from dagtest.airflow.timetables import metadata_queries
from dagtest.inspect.rendering.faults import needs_real_run
from dagtest.inspect.rendering.stand_ins import StandIns
from dagtest.inspect.scope import FileScope
from dagtest.inspect.site import Site
from dagtest.inspect.timing import plain_date, sample_plans
from dagtest.inspect.values import as_list, has_made_up
from dagtest.model.code import TRY_RUN, Gap, Misuse
from dagtest.model.dags import Task
from dagtest.model.findings import Location

_MAX_AWAITED = 50
_NEEDS_RUN = "the dates that execution_date_fn gives are known only in a real run"


class SensorDates:
    """Serves the sensors of one DAG."""

    def __init__(self, scope: FileScope, dag: Any) -> None:
        self._scope, self._dag = scope, dag

    def awaited(self, sensor: Any, site: Site, facts: Task) -> list[tuple[datetime, datetime]]:
        """Sample runs of the DAG, each with a date that the sensor then waits for. Faults and gaps go to `facts`."""
        pairs = []
        for plan in self._samples:
            if sensor.execution_date_fn and not sensor.execution_delta:
                if (dates := self._ask_function(sensor, plan, site, facts)) is None:
                    return []
            else:
                dates = [plan.logical_date - sensor.execution_delta if sensor.execution_delta else plan.logical_date]
            pairs += [(plain_date(plan.logical_date), plain_date(date)) for date in dates[:_MAX_AWAITED]]
        return [(own, date) for own, date in pairs if own and date]

    def _ask_function(self, sensor: Any, plan: Plan, site: Site, facts: Task) -> list[Any] | None:
        scope, place, stand_ins = self._scope, site.argument("execution_date_fn"), StandIns(sensor.dag_id)
        own = scope.functions.own(sensor.execution_date_fn)
        functions = scope.functions.reached_from([own] if own else [])
        call, error, dates = SENSOR_DATE_FUNCTION.of(sensor), None, []
        if has_made_up([list(each.outer_values.values()) for each in functions]):
            stand_ins.value()
        words = str([(each.code.co_varnames, each.code.co_consts) for each in functions])
        building = scope.session.template_context(
            self._dag, sensor, plan, xcom_pull=stand_ins.xcom_pull, lookups=stand_ins.lookups
        )
        with building as context, metadata_queries() as queries:
            stand_ins.replace_history(context, words)
            try:
                dates = as_list(call(context=context))
            except Exception as raised:
                error = raised
        is_unsure = bool(queries) or stand_ins.may_mislead or any(lookup.unset for lookup in stand_ins.lookups)
        if error is None:
            if not is_unsure and all(isinstance(date, datetime) for date in dates):
                return dates
            facts.gaps.append(Gap(place, _NEEDS_RUN, "missing", TRY_RUN))
            return None
        info = scope.error_info(error, place)
        if needs_real_run(error, is_unsure) or type(error).__name__ == "AirflowSkipException":
            facts.gaps.append(Gap(place, _NEEDS_RUN, "unconfirmed", TRY_RUN, info))
        else:
            reason = f"execution_date_fn raises {info.type}: {info.message}"
            facts.misuses.append(Misuse("argument", Location(info.path, info.line), "execution_date_fn", reason))
        return None

    @cached_property
    def _samples(self) -> list[Plan]:
        self._scope.reads_clock = True
        return sample_plans(self._dag, self._scope.session.timetable(self._dag))
