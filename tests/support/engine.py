"""A repository in a temporary folder with an AirflowSession on it, driven as the pytest plugin drives one."""

import atexit
import socket
import sys
from contextlib import ExitStack
from pathlib import Path
from textwrap import dedent, indent

from support.repos import AIRFLOW_3, VERSION, write

from dagtest.fakes import Fakes
from dagtest.load.session import AirflowSession
from dagtest.model.runs import RunRequest
from dagtest.repo.settings import load_settings
from dagtest.sandbox import Sandbox

_NAMES_3 = f"""
from {"airflow.hooks.base" if VERSION == (3, 0) else "airflow.sdk"} import BaseHook
from airflow.sdk import DAG, Asset, BaseOperator, BaseSensorOperator, Param, TaskGroup, Variable
from airflow.sdk import chain, task, task_group
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.providers.standard.sensors.time_delta import TimeDeltaSensor
from airflow.providers.standard.triggers.temporal import TimeDeltaTrigger
"""
_NAMES_2 = """
from airflow import DAG, Dataset as Asset
from airflow.decorators import task, task_group
from airflow.hooks.base import BaseHook
from airflow.models import BaseOperator, Param, Variable
from airflow.models.baseoperator import chain
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator
from airflow.operators.python import PythonOperator
from airflow.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sensors.base import BaseSensorOperator
from airflow.sensors.external_task import ExternalTaskSensor
from airflow.sensors.filesystem import FileSensor
from airflow.sensors.time_delta import TimeDeltaSensor
from airflow.triggers.temporal import TimeDeltaTrigger
from airflow.utils.task_group import TaskGroup
"""
NAMES = f"""
import os, sys, time
from datetime import datetime, timedelta, timezone
from airflow.exceptions import AirflowFailException, AirflowSkipException
{_NAMES_3 if AIRFLOW_3 else _NAMES_2}
START = datetime(2024, 1, 1, tzinfo=timezone.utc)
"""
"""The module `names`, which lets one DAG file serve both lines of Airflow."""

_OUTSIDER = socket.create_server(("127.0.0.1", 0))
atexit.register(_OUTSIDER.close)
OUTSIDE = "{}:{}".format(*_OUTSIDER.getsockname())
CONNECT = f"__import__('socket').create_connection({_OUTSIDER.getsockname()})"
"""An expression that calls a listener of our own, which is none of the fakes."""


def dag_source(body, dag_id="d", arguments="schedule=None"):
    """A DAG file whose line 3 is the first of the body."""
    head = f"from names import *\nwith DAG({dag_id!r}, start_date=START, {arguments}) as dag:\n"
    return head + indent(dedent(body).lstrip("\n"), "    ")


class Bench(ExitStack):
    def __init__(self, folder: Path, files=(), settings=""):
        super().__init__()
        self.root = folder / "repo"
        self.files = []
        for path, text in {"dags/names.py": NAMES, "dagtest.toml": dedent(settings), **dict(files)}.items():
            self.write(path, text)
        self.settings = load_settings(self.root)
        self.sandbox = Sandbox(folder / "scratch", self.root)
        self.fakes = Fakes(self.root / "fixtures")
        self.fakes.stage.settings = self.settings
        self.callback(self.fakes.close)
        self.callback(sys.path.__setitem__, slice(None), list(sys.path))
        self.enter_context(self.fakes.connected())
        self.session = self.call(lambda: AirflowSession(self.settings, self.fakes, self.sandbox, self.files))
        self.callback(self.session.runtime.modules.swap, {})

    def write(self, path, text):
        write(self.root, {path: text.lstrip("\n")})
        if path.startswith("dags/") and "DAG(" in text and path not in self.files:
            self.files.append(path)

    def call(self, function):
        with self.sandbox.entered(self.fakes.environment()):
            return self.sandbox.call(function, self.fakes.ports)

    def load(self, source=None, path="dags/d.py", env=None, fresh=True):
        if source is not None:
            self.write(path, source)
        return self.call(lambda: self.session.load(path, self.settings.environment(env), fresh))

    def run(self, body, arguments="schedule=None", **request):
        loaded = self.load(dag_source(body, arguments=arguments))
        assert not loaded.errors, loaded.errors
        self.fakes.reset()
        self.sandbox.clear()
        return self.run_dag(loaded.dags[0], **request)

    def run_dag(self, dag, **request):
        from dagtest.run.request import dry_run

        return self.call(
            lambda: dry_run(self.session, dag, RunRequest(env=self.settings.environment().name, **request))
        )


def name_of(result):
    return result.task if result.map_index < 0 else f"{result.task}[{result.map_index}]"


def by_name(run):
    return {name_of(result): result for result in run.tasks}


def states(run):
    return {name: result.state for name, result in by_name(run).items()}


def values(run):
    """What each task returned, in a run whose tasks must all have passed."""
    assert not [(result.task, result.reason, result.log) for result in run.tasks if result.state != "success"]
    return {name: result.return_value for name, result in by_name(run).items()}
