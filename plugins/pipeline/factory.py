"""Building a DAG from a pipeline function."""

from collections.abc import Callable, Mapping
from datetime import datetime, timezone
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline.config import current_environment, default_project
from pipeline.context import SagaContext
from pipeline.layout import calling_file, parse_path

if TYPE_CHECKING:
    from airflow import DAG

START_DATE = datetime(2022, 1, 1, tzinfo=timezone.utc)


def make_pipeline(
    fn: Callable[[SagaContext], object],
    schedule: Any = None,
    default_args: Mapping[str, Any] | None = None,
    **dag_kwargs: Any,
) -> "DAG":
    """Build and register the calling file's DAG, with the tasks that `fn` creates.

    `default_args`, plus `project_id`, reach both tasks and templates. Other keywords go to Airflow's `DAG`.
    """
    from airflow import DAG
    from airflow.configuration import conf

    if "dag_id" in dag_kwargs:
        raise TypeError("make_pipeline takes no dag_id: the id comes from the file's path")
    file = parse_path(calling_file(), Path(conf.get("core", "dags_folder")))
    env = current_environment()
    context = SagaContext(default_project(file.path.parent, env), file.team, file.domain, env)

    shared = {"project_id": context.project_id, **(default_args or {})}
    options = {"catchup": False, **dag_kwargs}
    if "start_date" not in shared:
        options.setdefault("start_date", START_DATE)
    options["user_defined_macros"] = shared | (dag_kwargs.get("user_defined_macros") or {})
    options["default_args"] = {"impersonation_chain": context.impersonation_chain, **shared}

    dag = DAG(file.dag_id, schedule=schedule, **options)
    # Airflow takes this module for the DAG's file, and looks for templates beside that.
    dag.fileloc = str(file.path)
    with dag:
        fn(context)
    return dag
