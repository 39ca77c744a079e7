"""What the engine needs from either line of Airflow."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from dagtest.airflow.patches import Patches
from dagtest.airflow.secrets import Secrets

if TYPE_CHECKING:
    from dagtest.airflow.executor import Executor, Services
    from dagtest.airflow.schedule import Plan


class Adapter(Protocol):
    major: int
    dag_class: type
    dag_initialiser: str
    """The name of a method that is called once for each new DAG, whatever its subclass."""
    node_class: type
    """The base class whose `_set_relatives` makes every edge."""
    xcom_module: str
    executor_check: tuple[Any, str]
    """The owner and name of the function that refuses a task whose executor is not configured."""

    cycle_check: tuple[Any, str]
    source_loader: tuple[Any, str]
    """The owner and name of the class with which the bag executes a file."""

    def install(self, patches: Patches, secrets: Callable[[], Secrets]) -> None:
        """Cut Airflow off from its database and secrets backends."""

    def new_bag(self, folder: Path) -> Any: ...

    def serialise(self, dag: Any) -> None: ...

    def timetable(self, dag: Any) -> Any: ...

    def run_id(self, plan: "Plan") -> str: ...

    def executor(self, services: "Services", patches: Patches) -> "Executor": ...

    def template_context(
        self, task: Any, plan: "Plan", conf: Mapping[str, Any], xcom_pull: Callable[..., Any], patches: Patches
    ) -> Any: ...
