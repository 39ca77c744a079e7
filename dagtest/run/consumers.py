"""Runs the DAGs that wait for the assets that a run has updated."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dagtest.airflow.assets import AssetUpdate, asset_condition, concerns, still_awaited
from dagtest.airflow.state import ActiveRun

if TYPE_CHECKING:
    from dagtest.run.runner import DryRun

_COMPUTED_SCHEDULE = re.compile(r"""schedule["']?\s*[=:](?!\s*(?:["']|None\b|(?:\w+\.)?(?:timedelta|Cron)))""")
_FILE_ENDING = re.compile(r"(\.(csv|jsonl?|parquet|avro|txt|gz))+$")


class Consumers:
    def __init__(self, dry_run: "DryRun") -> None:
        self._dry_run = dry_run
        self._pending: dict[str, list[tuple[ActiveRun, AssetUpdate]]] = defaultdict(list)
        """By the id of the DAG that is yet to consume them."""

    def run_after(self, producer: ActiveRun) -> None:
        """A run of chosen tasks starts no other DAG."""
        updates = [] if producer.absent else self._dry_run.executor.asset_updates(producer)
        for dag in self._waiting_for(producer, updates) if updates else ():
            condition, pending = asset_condition(dag), self._pending[dag.dag_id]
            own = [update for update in updates if concerns(condition, update)]
            pending += [(producer, update) for update in own]
            notes = next(iter(producer.results[own[0].task_id].values())).notes
            if awaited := still_awaited(condition, [update for _, update in pending]):
                notes.append(f"{dag.dag_id} was not started, as it also waits for {', '.join(awaited)}")
            elif descends_from(producer, dag.dag_id):
                notes.append(f"{dag.dag_id} was not started again, which might never end")
            else:
                self._run(dag, producer, self._pending.pop(dag.dag_id))

    def _run(self, dag: Any, producer: ActiveRun, consumed: list[tuple[ActiveRun, AssetUpdate]]) -> None:
        dry_run, updates = self._dry_run, tuple(update for _, update in consumed)
        now = max(dry_run.clock.now(), *(update.at for update in updates))
        origin = f"after {producer.dag.dag_id} updated {updates[-1].uri}"
        plan = dry_run.planner.asset_plan(now, [run.plan for run, _ in consumed], updates, origin)
        run = dry_run.new_run(dag, plan, {}, parent=producer)
        producer.triggered.append(run)
        with dry_run.clock.aside():
            dry_run.schedule(run, now.timestamp())

    def _waiting_for(self, producer: ActiveRun, updates: Sequence[AssetUpdate]) -> Iterator[Any]:
        """Loading every file after each run would be quadratic, so only those that name an asset are asked."""
        library, words = self._dry_run.library, set(self._words_for(producer, updates))
        naming = [path for path, text in self._may_wait.items() if any(word in text for word in words)]
        for path in dict.fromkeys([producer.loaded.path, *naming]):
            loaded = library.load(path, producer.loaded.env)
            refused = loaded.cyclic | {error.dag_id for error in loaded.errors}
            for dag in loaded.dags:
                condition = asset_condition(dag)
                if condition and dag.dag_id not in refused and any(concerns(condition, one) for one in updates):
                    yield dag

    @cached_property
    def _may_wait(self) -> dict[str, str]:
        """The text of each DAG file that has a schedule other than a cron expression, a period or None."""
        root, files = self._dry_run.runtime.code.root, self._dry_run.library.files
        texts = ((path, (root / path).read_text(encoding="utf-8", errors="replace")) for path in files)
        return {path: text for path, text in texts if _COMPUTED_SCHEDULE.search(text)}

    def _words_for(self, producer: ActiveRun, updates: Sequence[AssetUpdate]) -> Iterator[str]:
        """The last word of each of their names, and the variables and classes that hold them."""
        for update in updates:
            for name in (update.uri, update.name, *update.aliases):
                yield from re.findall(r"\w+", _FILE_ENDING.sub("", name))[-1:]
        modules = [sys.modules[name] for name in self._dry_run.runtime.modules.names()]
        for module in filter(None, [producer.loaded.module, *modules]):
            for name, value in list(vars(module).items()):
                if not name.startswith("__") and any(_holds(value, update) for update in updates):
                    yield name


def descends_from(run: ActiveRun | None, dag_id: str) -> bool:
    """Whether it, or a run that led to it, is one of this DAG."""
    while run and run.dag.dag_id != dag_id:
        run = run.parent
    return run is not None


def _holds(value: Any, update: AssetUpdate) -> bool:
    if isinstance(value, type):
        value = dict(vars(value))
    items = value.values() if type(value) is dict else value if type(value) in (list, tuple, set) else [value]
    return any(
        item == update.uri if type(item) is str else _is_asset(item) and concerns(item, update) for item in items
    )


def _is_asset(value: object) -> bool:
    return any(base.__name__ in ("BaseAsset", "BaseDataset") for base in type(value).__mro__)
