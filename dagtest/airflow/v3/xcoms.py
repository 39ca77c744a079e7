"""XComs on Airflow 3, kept as the API server would keep them."""

import json
from collections import defaultdict
from typing import Any

from airflow.configuration import conf
from airflow.sdk.exceptions import ErrorType
from airflow.sdk.execution_time import comms

from dagtest.airflow.executor import HISTORY, Services
from dagtest.airflow.loops import enclosing_loop
from dagtest.airflow.state import UNMAPPED, ActiveRun, Attempt

TaskKey = tuple[str, str, str]
"""The ids of a DAG, a run and a task."""
Pushed = dict[str, dict[int, str]]
"""A task's values as JSON, by key and map index."""


class XComMessages:
    running: list[tuple[ActiveRun, Attempt]]

    def __init__(self, services: Services) -> None:
        self.services = services
        self.xcoms: dict[TaskKey, Pushed] = defaultdict(dict)
        self.earlier_xcoms: dict[TaskKey, list[Pushed]] = defaultdict(list)
        """Those of each finished iteration of a loop."""

    def on_SetXCom(self, message: Any) -> None:
        limit = message.mapped_length and conf.getint("core", "max_map_length", fallback=1024)
        if limit and message.mapped_length > limit:
            raise ValueError(f"it returns {message.mapped_length} items to expand over, above max_map_length ({limit})")
        text = json.dumps(message.model_dump(mode="json", include={"value"})["value"])
        self.xcoms[_task(message)].setdefault(message.key, {})[_index(message)] = text

    def on_DeleteXCom(self, message: Any) -> None:
        self.xcoms[_task(message)].get(message.key, {}).pop(_index(message), None)

    def on_GetXCom(self, message: Any) -> Any:
        return comms.XComResult(key=message.key, value=json.loads(self._pull(message).get(_index(message), "null")))

    def on_GetXComCount(self, message: Any) -> Any:
        return comms.XComCountResponse(len=len(self._sequence(message)))

    def on_GetXComSequenceItem(self, message: Any) -> Any:
        texts = self._sequence(message)
        if not -len(texts) <= message.offset < len(texts):
            return comms.ErrorResponse(error=ErrorType.XCOM_NOT_FOUND)
        return comms.XComSequenceIndexResult(root=json.loads(texts[message.offset]))

    def on_GetXComSequenceSlice(self, message: Any) -> Any:
        texts = self._sequence(message)[message.start : message.stop : message.step]
        return comms.XComSequenceSliceResult(root=list(map(json.loads, texts)))

    def _pull(self, message: Any) -> dict[int, str]:
        self.services.pulled(message.dag_id, message.task_id, message.key)
        is_of_previous = getattr(message, "previous_iteration", False)
        pushed = self.earlier_xcoms[_task(message)][-1] if is_of_previous else self.xcoms[_task(message)]
        values = pushed.get(message.key, {})
        if not values and getattr(message, "include_prior_dates", False):
            self.services.gap(HISTORY)
        return values

    def _sequence(self, message: Any) -> list[str]:
        """Instances run in order, so their values are stored in order. From outside a loop, every iteration counts."""
        latest, earlier = list(self._pull(message).values()), self.earlier_xcoms[_task(message)]
        if not earlier or self._is_in_same_loop(message.task_id):
            return latest
        return [text for pushed in earlier for text in pushed.get(message.key, {}).values()] + latest

    def _is_in_same_loop(self, task_id: str) -> bool:
        loop = enclosing_loop(self.running[-1][1].task) if self.running else None
        return loop is not None and any(task.task_id == task_id for task in loop)


def _task(message: Any) -> TaskKey:
    return message.dag_id, message.run_id, message.task_id


def _index(message: Any) -> int:
    return UNMAPPED if message.map_index is None else message.map_index
