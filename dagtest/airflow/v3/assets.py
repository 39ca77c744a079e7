"""Assets on Airflow 3: the events that tasks emit and read, and those that would have triggered a run."""

from collections import defaultdict
from datetime import datetime, timezone
from typing import Any

from airflow.sdk import Asset
from airflow.sdk.api.datamodels import _generated as models
from airflow.sdk.exceptions import ErrorType
from airflow.sdk.execution_time import comms
from pydantic_core import to_jsonable_python

from dagtest.airflow.assets import AssetUpdate
from dagtest.airflow.executor import REAL_EVENTS, Services
from dagtest.airflow.state import ActiveRun, Attempt

_SOURCE = ("source_task_id", "source_dag_id", "source_run_id", "source_map_index")


def triggering_events(run: ActiveRun) -> list[Any]:
    """The events that the run consumes, or else an empty one for each asset that the DAG waits for."""
    if run.plan.kind != "asset":
        return []
    if run.plan.updates:
        return list(map(_consumed, run.plan.updates))
    unknown = dict.fromkeys(_SOURCE)
    return [
        models.AssetEventDagRunReference(
            asset=models.AssetReferenceAssetEventDagRun(name=asset.name, uri=asset.uri, extra=asset.extra),
            extra={},
            source_aliases=[],
            timestamp=run.plan.run_after,
            **unknown,
        )
        for asset in _assets_in(run.dag.timetable.asset_condition)
    ]


def _consumed(update: AssetUpdate) -> Any:
    return models.AssetEventDagRunReference(
        asset=models.AssetReferenceAssetEventDagRun(name=update.name, uri=update.uri, extra={}),
        source_aliases=[models.AssetAliasReferenceAssetEventDagRun(name=alias) for alias in update.aliases],
        **{name: getattr(update.event, name) for name in ("extra", "timestamp", *_SOURCE)},
    )


def _assets_in(condition: Any) -> list[Any]:
    if isinstance(condition, Asset):
        return [condition]
    return [asset for part in getattr(condition, "objects", ()) for asset in _assets_in(part)]


class AssetMessages:
    def __init__(self, services: Services) -> None:
        self.services = services
        self._events: list[tuple[str | None, Any]] = []
        """Each with the alias that it came through."""
        self.updates: dict[ActiveRun, list[AssetUpdate]] = defaultdict(list)
        self._asset_stores: dict[str, dict[str, Any]] = defaultdict(dict)

    def record_events(self, run: ActiveRun, attempt: Attempt, message: Any) -> None:
        emitted = {}
        for event in message.outlet_events or ():
            asset = event["dest_asset_key"]
            # An extra travels as JSON, and so may fail here.
            emitted[event.get("source_alias_name"), asset["name"], asset["uri"]] = to_jsonable_python(event["extra"])
        for outlet in message.task_outlets or ():
            if outlet.type == "Asset":
                emitted.setdefault((None, outlet.name, outlet.uri), {})
        for (alias, name, uri), extra in emitted.items():
            event = models.AssetEventResponse(
                id=len(self._events),
                timestamp=datetime.now(timezone.utc),
                extra=extra,
                asset=models.AssetResponse(name=name, uri=uri, group="asset", extra={}),
                created_dagruns=[],
                source_dag_id=run.dag.dag_id,
                source_run_id=run.run_id,
                source_task_id=attempt.task.task_id,
                source_map_index=attempt.map_index,
            )
            self._events.append((alias, event))
            aliases = (alias,) if alias else ()
            self.updates[run].append(AssetUpdate(uri, name, aliases, attempt.task.task_id, event.timestamp, event))

    def on_ValidateInletsAndOutlets(self, message: Any) -> Any:
        return comms.InactiveAssetsResult(inactive_assets=[])

    def on_GetAssetByName(self, message: Any) -> Any:
        return self._asset(message.name)

    def on_GetAssetByUri(self, message: Any) -> Any:
        return self._asset(message.uri)

    def on_GetAssetEventByAsset(self, message: Any) -> Any:
        named = [
            event for _, event in self._events if message.name == event.asset.name or message.uri == event.asset.uri
        ]
        return self._answer(named, message)

    def on_GetAssetEventByAssetAlias(self, message: Any) -> Any:
        return self._answer([event for alias, event in self._events if alias == message.alias_name], message)

    def on_GetAssetsByAlias(self, message: Any) -> Any:
        assets = {event.asset.name for alias, event in self._events if alias == message.alias_name}
        return comms.AssetsByAliasResult(assets=list(map(self._asset, assets)))

    def on_GetAssetStateStoreByName(self, message: Any) -> Any:
        if message.key not in self._asset_store(message):
            return comms.ErrorResponse(error=ErrorType.ASSET_STORE_NOT_FOUND)
        return comms.AssetStateStoreResult(value=self._asset_store(message)[message.key])

    def on_SetAssetStateStoreByName(self, message: Any) -> Any:
        self._asset_store(message)[message.key] = message.value
        return comms.OKResponse(ok=True)

    def on_DeleteAssetStateStoreByName(self, message: Any) -> Any:
        self._asset_store(message).pop(message.key, None)
        return comms.OKResponse(ok=True)

    def on_ClearAssetStateStoreByName(self, message: Any) -> Any:
        self._asset_store(message).clear()
        return comms.OKResponse(ok=True)

    on_GetAssetStateStoreByUri = on_GetAssetStateStoreByName
    on_SetAssetStateStoreByUri = on_SetAssetStateStoreByName
    on_DeleteAssetStateStoreByUri = on_DeleteAssetStateStoreByName
    on_ClearAssetStateStoreByUri = on_ClearAssetStateStoreByName

    def _asset_store(self, message: Any) -> dict[str, Any]:
        return self._asset_stores[self._asset(getattr(message, "name", None) or message.uri).name]

    def _asset(self, name_or_uri: str) -> Any:
        for run in self.services.runs.values():
            declared = [item for task in run.dag.tasks for item in (*task.inlets, *task.outlets)]
            for asset in _assets_in(getattr(run.dag.timetable, "asset_condition", None)) + declared:
                if isinstance(asset, Asset) and name_or_uri in (asset.name, asset.uri):
                    return comms.AssetResult(name=asset.name, uri=asset.uri, group=asset.group, extra=asset.extra)
        return comms.AssetResult(name=name_or_uri, uri=name_or_uri, group="asset", extra={})

    def _answer(self, events: list[Any], message: Any) -> Any:
        if not events:
            self.services.gap(REAL_EVENTS)
        if after := getattr(message, "after", None):
            events = [event for event in events if event.timestamp >= after]
        if before := getattr(message, "before", None):
            events = [event for event in events if event.timestamp <= before]
        ordered = events if getattr(message, "ascending", True) else events[::-1]
        return comms.AssetEventsResult(asset_events=ordered[: getattr(message, "limit", None)])
