"""The tasks that can skip themselves or those after them."""

import re
from functools import cached_property
from typing import Any

from dagtest.airflow.mapping import operator_class, python_callable
from dagtest.airflow.private import PRE_EXECUTE_HOOK
from dagtest.inspect.code.functions import Functions, OwnFunction, code_objects
from dagtest.inspect.values import as_list, is_subclass, strings

_READS_TRIGGER = re.compile(r"\b(conf|params|run_type|run_id|external_trigger|triggered_by)\b")


class Gates:
    """Serves the tasks of one DAG."""

    def __init__(self, functions: Functions, dag: Any) -> None:
        self._functions, self._dag = functions, dag

    def may_skip(self, task: Any) -> bool:
        kind = operator_class(task)
        # Airflow 2 makes every sensor a SkipMixin.
        skips_others = is_subclass(kind, "SkipMixin", "BranchMixIn") and not is_subclass(kind, "BaseSensorOperator")
        if skips_others or getattr(task, "soft_fail", False) or PRE_EXECUTE_HOOK.get(task):
            return True
        command, codes = str(getattr(task, "bash_command", "")), as_list(getattr(task, "skip_on_exit_code", None))
        exits = any(f"exit {code}" in command for code in codes)
        return exits or any("AirflowSkipException" in own.names for own in self._code_of(task))

    def may_need_conf(self, task: Any) -> bool:
        """Whether a gate before the task looks at how the run was started, and so may pass only runs with conf."""
        return task.task_id in self._behind_conf

    @cached_property
    def _behind_conf(self) -> set[str]:
        behind: set[str] = set()
        for task in self._dag.tasks:
            is_new = task.downstream_task_ids and task.task_id not in behind
            if is_new and self.may_skip(task) and _READS_TRIGGER.search(self._words_of(task)):
                behind |= task.get_flat_relative_ids(upstream=False)
        return behind

    def _words_of(self, gate: Any) -> str:
        """The names and texts in a gate's code and templates, and in those of the tasks whose results it takes."""
        words = []
        for task in (gate, *(argument.operator for argument in _xcom_arguments(gate))):
            codes = (code for own in self._code_of(task) for code in code_objects(own.code))
            words += [str((code.co_names, code.co_varnames, code.co_consts)) for code in codes]
            words += strings([getattr(task, name, None) for name in as_list(task.template_fields)])
        return " ".join(words)

    def _code_of(self, task: Any) -> list[OwnFunction]:
        own = self._functions.own(python_callable(task))
        return self._functions.reached_from([own] if own else self._functions.of_task(task))


def _xcom_arguments(task: Any) -> list[Any]:
    arguments, keywords = getattr(task, "op_args", None), getattr(task, "op_kwargs", None)
    values = [*as_list(arguments), *(keywords.values() if isinstance(keywords, dict) else ())]
    return [value for value in values if type(value).__name__ == "PlainXComArg"]
