"""Loads one DAG file through Airflow's own bag."""

import os
import signal
from collections.abc import Callable
from types import CodeType, ModuleType
from typing import Any

from dagtest.airflow import shortcuts
from dagtest.airflow.adapter import Adapter
from dagtest.airflow.loaded import Loaded, LoadError
from dagtest.airflow.patches import Patches
from dagtest.model.findings import Location
from dagtest.verdict.frames import UserCode, causes


class FileLoader:
    """The bag keeps errors as text and drops the DAGs that it refuses, so we watch each of its steps."""

    def __init__(self, adapter: Adapter, code: UserCode, loaded: Loaded) -> None:
        self._adapter, self._code, self._loaded = adapter, code, loaded

    def load(self) -> None:
        loaded = self._loaded
        file = str(self._code.root / loaded.path)
        with Patches() as patches:
            loaded.origins.install(patches, self._adapter)
            owner, name = self._adapter.source_loader
            patches.set(owner, name, self._watching_loader(getattr(owner, name), file))
            if "AIRFLOW__CORE__EXECUTOR" not in os.environ:
                patches.set(*self._adapter.executor_check, lambda *_: None)
            shortcuts.while_loading(patches, self._adapter)
            # The bag answers a segfault with a Python handler, which returns to the fault for ever.
            patches.wrap(
                signal, "signal", lambda set_, number, to: None if number == signal.SIGSEGV else set_(number, to)
            )
            bag = self._adapter.new_bag(loaded.folder)
            patches.wrap(self._adapter.dag_class, "validate", self._validate)
            patches.wrap(bag, "bag_dag", self._watch)
            accepted = bag.process_file(file, only_if_updated=False, safe_mode=False)
        for dag in accepted:
            self._serialise(dag)
        # A zip's modules and the executors' check pass none of the steps above.
        if bag.import_errors and not (loaded.errors or loaded.cyclic):
            self._fail(ImportError(next(iter(bag.import_errors.values())).strip().splitlines()[-1]))
        created = [origin.dag for origin in loaded.origins.by_dag.values() if origin.created]
        found = {id(dag) for dag in loaded.dags}
        loaded.unregistered = [dag for dag in created if id(dag) not in found] if loaded.module else []
        refused = loaded.cyclic | {error.dag_id for error in loaded.errors} | {dag.dag_id for dag in accepted}
        order = {id(dag): index for index, dag in enumerate(created)}
        loaded.dags = sorted(
            (dag for dag in loaded.dags if dag.dag_id in refused), key=lambda dag: (order.get(id(dag), 0), dag.dag_id)
        )

    def _watching_loader(self, base: Any, file: str) -> type:
        loaded, fail = self._loaded, self._fail

        class Loader(base):
            def get_code(self, fullname: str) -> CodeType:
                # Cached bytecode goes by size and whole seconds, and so can miss an edit.
                path = self.get_filename(fullname)
                return self.source_to_code(self.get_data(path), path)

            def exec_module(self, module: ModuleType) -> None:
                if getattr(module, "__file__", None) != file:
                    return super().exec_module(module)
                try:
                    super().exec_module(module)
                except KeyboardInterrupt:
                    raise
                except BaseException as error:
                    fail(error)
                    # Airflow 2 lets SystemExit through.
                    raise ImportError from None
                loaded.module = module
                return None

        return Loader

    def _validate(self, validate: Callable[[Any], None], dag: Any) -> None:
        if self._loaded.module is None and not self._loaded.path.endswith(".zip"):
            return validate(dag)
        # Airflow finds a DAG twice if its hash has changed since its `with` block.
        if not any(dag is other for other in self._loaded.dags):
            self._loaded.dags.append(dag)
        return self._watch(lambda dag: validate(dag), dag)

    def _watch(self, step: Callable[..., None], dag: Any, **options: Any) -> None:
        try:
            step(dag=dag, **options)
        except Exception as error:
            kind = type(error).__name__
            if kind == "AirflowDagCycleException":
                self._loaded.cyclic.add(dag.dag_id)
            elif kind != "AirflowClusterPolicySkipDag":
                self._fail(error, dag)
            raise

    def _serialise(self, dag: Any) -> None:
        try:
            with Patches() as patches:
                shortcuts.while_serialising(patches)
                self._adapter.serialise(dag)
        except Exception as error:
            self._fail(error, dag)

    def _fail(self, error: BaseException, dag: Any = None) -> None:
        loaded = self._loaded
        failure = self._code.failure(error, Location(loaded.path))
        if dag is not None and (not failure.traceback or type(error).__name__ == "AirflowClusterPolicyViolation"):
            failure.location = loaded.location(dag, _task_at_fault(error, dag))
        if hasattr(error, "json_path"):
            # jsonschema prints the whole schema and the whole DAG.
            failure.message = f"the DAG cannot be serialised: {error.message} at {error.json_path}"  # type: ignore[attr-defined]
        loaded.errors.append(LoadError(failure, error, dag and dag.dag_id))


def _task_at_fault(error: BaseException, dag: Any) -> str | None:
    """Find the task that Airflow or a policy was looking at, among the variables of the frames that raised."""
    found = None
    for cause in causes(error):
        trace = cause.__traceback__
        while trace:
            for value in map(trace.tb_frame.f_locals.get, ("task", "op")):
                if isinstance(task_id := getattr(value, "task_id", None), str) and task_id in dag.task_dict:
                    found = task_id
            trace = trace.tb_next
    return found
