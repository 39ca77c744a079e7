"""The engine's front: one for each process."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

from dagtest.airflow.connections import connection_type, service_type
from dagtest.airflow.loaded import Loaded
from dagtest.airflow.logs import discard_output
from dagtest.airflow.patches import Patches
from dagtest.airflow.secrets import Lookup, MadeUp, Secrets
from dagtest.fakes import Fakes
from dagtest.load.runtime import Runtime
from dagtest.model.settings import Environment, Settings
from dagtest.sandbox import Sandbox

if TYPE_CHECKING:
    from dagtest.airflow.schedule import Plan


class AirflowSession:
    """Building one imports Airflow and none of the user's code, and starts no thread, so the process may fork.

    The caller confines the process or thread, and connects the fakes.
    """

    def __init__(self, settings: Settings, fakes: Fakes, sandbox: Sandbox, files: Sequence[str]) -> None:
        self.runtime = Runtime(settings, fakes, sandbox)
        # This module and others like it import Airflow, which must wait until the runtime has set it up.
        from dagtest.airflow.schedule import Planner
        from dagtest.load.library import Library

        self.library = Library(self.runtime, files)
        self.planner = Planner(self.runtime.adapter)
        self.code = self.runtime.code
        self.major = self.runtime.adapter.major

    def active(self, env: Environment) -> AbstractContextManager[Secrets]:
        """Let hooks and Variables work outside a task. Holding it across many calls also saves their set-up."""
        return self.runtime.active(env)

    def prepare(self, env: Environment) -> None:
        """Import the local settings and plugins now, which the first load would otherwise do."""
        self.library.customise(env)
        self.runtime.forget()

    def load(self, path: str, env: Environment, fresh: bool = False) -> Loaded:
        """Load a file, by its path from the root. `fresh` first forgets all that the repository's code has done."""
        return self.library.load(path, env, fresh)

    def find(self, dag_id: str, env: Environment) -> Any:
        """Return the DAG with this id, or None once every file has been loaded."""
        return self.library.find(dag_id, env)

    def source_of(self, dag: Any) -> Loaded:
        return self.library.source_of(dag)

    def timetable(self, dag: Any) -> Any:
        """Return the scheduler's timetable, which on Airflow 3 is not the DAG's own object."""
        return self.runtime.adapter.timetable(dag)

    def plan(self, dag: Any, when: str | date | None = None) -> "Plan":
        """Plan the run at or before a moment, the first run of a day, or by default the latest run so far."""
        return self.planner.plan(dag, when)

    @contextmanager
    def template_context(
        self,
        dag: Any,
        task: Any,
        plan: "Plan",
        *,
        conf: Mapping[str, Any] | None = None,
        xcom_pull: Callable[..., Any] = lambda *_, **__: MadeUp(),
        lookups: list[Lookup] | None = None,
    ) -> Iterator[Any]:
        """Give Airflow's real context for a copy of the task, which is `context["task"]` and may be rendered.

        Variables, Connections and required Params that nobody supplied are made up. `lookups` receives the look-ups.
        """
        runtime = self.runtime
        with runtime.active(self.source_of(dag).env, make_up=True) as secrets, Patches() as patches:
            if lookups is not None:
                secrets.lookups = lookups
            patches.enter_context(runtime.fakes.task())
            patches.enter_context(runtime.sandbox.watch())
            discard_output(patches)
            copy = task.prepare_for_execution()
            yield runtime.adapter.template_context(copy, plan, {} if conf is None else conf, xcom_pull, patches)

    def interval(self, dag: Any, when: str | None) -> tuple[datetime, datetime]:
        """The data interval of the run for a date. A run that has none gives its own time twice."""
        with self.active(self.source_of(dag).env):
            plan = self.plan(dag, when)
        return plan.start or plan.run_after, plan.end or plan.run_after

    def connection_type(self, conn_id: str, env: Environment, hook_type: str | None = None) -> str | None:
        """Return the type of the hook that Airflow would use for a connection, where anything tells."""
        return connection_type(conn_id, self.runtime.supplied_connection(conn_id, env), hook_type)

    def service_type(self, conn_id: str, env: Environment, hook_type: str | None = None) -> str | None:
        """Like `connection_type`, but `redshift` for a Postgres connection that leads to Redshift."""
        conn_type = self.connection_type(conn_id, env, hook_type)
        return conn_type and service_type(conn_id, conn_type, self.runtime.supplied_connection(conn_id, env))
