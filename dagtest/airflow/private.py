"""The private names of Airflow and its providers that dagtest reads. `dagtest doctor` checks each one."""

import sys
from importlib import import_module
from typing import Any, ClassVar

from dagtest.airflow.patches import declares
from dagtest.model.errors import MissingTargetError


class Private:
    """A private attribute or class, and each place where a supported version of Airflow has it.

    A place is `module:Class` for an attribute or method, and `module` for a class or function.
    """

    declared: ClassVar[list["Private"]] = []

    def __init__(self, name: str, *places: str) -> None:
        self.name, self.places = name, places
        self.declared.append(self)

    def of(self, owner: object) -> Any:
        """Read the attribute from an object that must have it."""
        try:
            return getattr(owner, self.name)
        except AttributeError:
            raise MissingTargetError(f"{type(owner).__module__}.{type(owner).__name__}.{self.name}") from None

    def get(self, owner: object) -> Any:
        """Read the attribute from an instance of one of its classes. Give None for any other object."""
        return self.of(owner) if isinstance(owner, tuple(self._owners())) else None

    def base_of(self, kind: type) -> type | None:
        """Find this private class among the bases of a class."""
        self._owners()
        return next((base for base in kind.__mro__ if base.__name__ == self.name), None)

    def check(self) -> None:
        """Import its places, and require the name unless only a provider that is not installed has it."""
        modules = [place.partition(":")[0] for place in self.places]
        for module in modules:
            if _can_import(module) and self._owners():
                return
        # A provider's modules lie in folders such as `operators`.
        if any(not name.startswith("airflow.providers.") or _can_import(name.rsplit(".", 2)[0]) for name in modules):
            raise self._missing()

    def _owners(self) -> list[Any]:
        """Its places that are imported. If there are any, one must have the name."""
        imported = False
        owners: list[Any] = []
        for place in self.places:
            module, _, name = place.partition(":")
            # Airflow keeps old module names as empty shells, which have no file and warn of each look-up.
            if "__file__" in (names := getattr(sys.modules.get(module), "__dict__", {})):
                imported = True
                owners += filter(None, [names.get(name) if name else sys.modules[module]])
        if imported and not any(declares(owner, self.name) for owner in owners):
            raise self._missing()
        return owners

    def _missing(self) -> MissingTargetError:
        return MissingTargetError(f"{self.places[0].replace(':', '.')}.{self.name}")


def _can_import(module: str) -> bool:
    try:
        import_module(module)
    except ImportError:
        return False
    return True


_OPERATOR = ("airflow.sdk.bases.operator:BaseOperator", "airflow.models.baseoperator:BaseOperator")
_MAPPED = ("airflow.sdk.definitions.mappedoperator:MappedOperator", "airflow.models.mappedoperator:MappedOperator")
_MAPPED_GROUP = ("airflow.sdk.definitions.taskgroup:MappedTaskGroup", "airflow.utils.task_group:MappedTaskGroup")
_PYTHON = ("airflow.providers.standard.operators.python", "airflow.operators.python")
_SENSOR = (
    "airflow.providers.standard.sensors.external_task:ExternalTaskSensor",
    "airflow.sensors.external_task:ExternalTaskSensor",
)

GIVEN_ARGUMENTS = Private("_BaseOperator__init_kwargs", *_OPERATOR)
PRE_EXECUTE_HOOK = Private("_pre_execute_hook", *_OPERATOR)
POST_EXECUTE_HOOK = Private("_post_execute_hook", *_OPERATOR)
EXPAND_INPUT = Private("_get_specified_expand_input", *_MAPPED)
GROUP_EXPAND_INPUT = Private("_expand_input", *_MAPPED_GROUP)
TIMETABLE_STEP = Private(
    "_delta", "airflow.timetables._delta:DeltaMixin", "airflow.timetables.interval:DeltaDataIntervalTimetable"
)
SENSOR_DATES = Private("_get_dttm_filter", *_SENSOR)
SENSOR_DATE_FUNCTION = Private("_handle_execution_date_fn", *_SENSOR)
RUN_IN_INTERPRETER = Private(
    "_execute_python_callable_in_subprocess", *(f"{module}:_BasePythonVirtualenvOperator" for module in _PYTHON)
)

TASK_DECORATOR = Private("_TaskDecorator", "airflow.sdk.bases.decorator", "airflow.decorators.base")
VIRTUALENV_OPERATOR = Private("_BasePythonVirtualenvOperator", *_PYTHON)
PYTHON_TASK = Private(
    "_PythonDecoratedOperator", "airflow.providers.standard.decorators.python", "airflow.decorators.python"
)
BASH_TASK = Private("_BashDecoratedOperator", "airflow.providers.standard.decorators.bash", "airflow.decorators.bash")
DOCKER_TASK = Private("_DockerDecoratedOperator", "airflow.providers.docker.decorators.docker")
KUBERNETES_TASK = Private("_KubernetesDecoratedOperator", "airflow.providers.cncf.kubernetes.decorators.kubernetes")
