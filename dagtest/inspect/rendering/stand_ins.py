"""What a template gets in place of the values that only a real run has."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from dagtest.airflow.secrets import Lookup, MadeUp
from dagtest.inspect.values import as_list
from dagtest.model.code import RETURN_KEY
from dagtest.model.sql import MADE_UP

# Only the metadata database knows these.
_HISTORY = re.compile(r"\bprev_\w+_success\b|\btriggering_\w+_events\b|\b(?:inlet|outlet)_events\b")


class Pull(NamedTuple):
    task_id: str | None
    key: str | None
    is_optional: bool


class StandIns:
    """Gives placeholders for run-time values, and records which ones the current template asked for."""

    def __init__(self, dag_id: str) -> None:
        self._dag_id = dag_id
        self._any_given = False
        self.lookups: list[Lookup] = []
        self.pulls: list[Pull] = []

    def reset(self) -> None:
        self._any_given = False
        self.lookups.clear()
        self.pulls.clear()

    @property
    def were_used(self) -> bool:
        return self._any_given or any(lookup.missing for lookup in self.lookups)

    @property
    def may_mislead(self) -> bool:
        """A Connection that was supplied may still lack what the real one holds."""
        return self.were_used or any(lookup.kind == "Connection" for lookup in self.lookups)

    def value(self) -> MadeUp:
        self._any_given = True
        return MadeUp()

    def replace_history(self, context: Any, template: str) -> None:
        if _HISTORY.search(template):
            context.update({key: self.value() for key in list(context) if _HISTORY.fullmatch(key)})

    def xcom_pull(self, task_ids: Any = None, dag_id: str | None = None, key: str = RETURN_KEY, **options: Any) -> Any:
        if dag_id in (None, self._dag_id) and options.keys() <= {"map_indexes", "default"}:
            names = as_list(task_ids) or [None]
            is_optional = len(names) > 1 or "default" in options
            self.pulls += [Pull(name, key, is_optional) for name in names if MADE_UP not in str(name)]
        return self.value()


class AnyConf(dict[str, Any]):
    """The conf of a run that someone starts by hand, which may hold any key."""

    def __init__(self, stand_in: Callable[[], MadeUp]) -> None:
        self._stand_in = stand_in

    def __missing__(self, key: str) -> MadeUp:
        return self._stand_in()

    def get(self, key: str, default: Any = None) -> Any:
        return self._stand_in() if default is None else default
