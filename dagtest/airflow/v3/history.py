"""What a task on Airflow 3 may ask about its DAG's earlier runs, answered as the API server would."""

import json
from typing import Any

from airflow.sdk.api.datamodels import _generated as models
from airflow.sdk.execution_time import comms

from dagtest.airflow.history import runs_before
from dagtest.airflow.state import UNMAPPED, ActiveRun
from dagtest.airflow.v3.xcoms import XComMessages


class HistoryMessages(XComMessages):
    dag_runs: dict[ActiveRun, Any]
    """Airflow's record of each run."""

    def on_GetPrevSuccessfulDagRun(self, message: Any) -> Any:
        for run, _ in self.running[-1:]:
            if previous := self._previous(run.dag.dag_id, run.plan.logical_date, "success"):
                names = ("data_interval_start", "data_interval_end", "start_date", "end_date")
                return comms.PrevSuccessfulDagRunResult(**{name: getattr(previous, name) for name in names})
        return comms.PrevSuccessfulDagRunResult()

    def on_GetPreviousDagRun(self, message: Any) -> Any:
        previous = self._previous(message.dag_id, message.logical_date, message.state)
        return comms.PreviousDagRunResult.model_construct(dag_run=previous)

    def on_GetPreviousTI(self, message: Any) -> Any:
        for run in runs_before(self.services.runs.values(), message.dag_id, message.logical_date):
            result, record = run.results.get(message.task_id, {}).get(message.map_index), self.dag_runs[run]
            if result and result.state != "not_run" and message.state in (None, result.state):
                instance = models.PreviousTIResponse(
                    task_id=result.task,
                    dag_id=message.dag_id,
                    run_id=run.run_id,
                    logical_date=record.logical_date,
                    start_date=record.start_date,
                    end_date=record.end_date,
                    state=result.state,
                    try_number=result.tries,
                    map_index=result.map_index,
                    duration=result.seconds,
                )
                return comms.PreviousTIResult(task_instance=instance)
        return comms.PreviousTIResult()

    def on_GetXCom(self, message: Any) -> Any:
        index = UNMAPPED if message.map_index is None else message.map_index
        for values in self._with_prior_dates(message):
            if index in values:
                return comms.XComResult(key=message.key, value=json.loads(values[index]))
        return super().on_GetXCom(message)

    def on_GetXComSequenceSlice(self, message: Any) -> Any:
        if texts := [text for values in self._with_prior_dates(message)[::-1] for text in values.values()]:
            wanted = texts[message.start : message.stop : message.step]
            return comms.XComSequenceSliceResult(root=list(map(json.loads, wanted)))
        return super().on_GetXComSequenceSlice(message)

    def _with_prior_dates(self, message: Any) -> list[dict[int, str]]:
        """The values of the asking run and of those before it, the latest first, if the message asks for them."""
        if not (getattr(message, "include_prior_dates", False) and self.running):
            return []
        now = self.running[-1][0].plan.date
        runs = [run for run in self.dag_runs if run.dag.dag_id == message.dag_id and run.plan.date <= now]
        keys = dict.fromkeys(run.key for run in sorted(runs, key=lambda run: run.plan.date, reverse=True))
        return [self.xcoms.get((*key, message.task_id), {}).get(message.key, {}) for key in keys]

    def _previous(self, dag_id: str, moment: Any, state: str | None) -> Any:
        runs = runs_before(self.services.runs.values(), dag_id, moment)
        return next((self.dag_runs[run] for run in runs if state in (None, self.dag_runs[run].state)), None)
