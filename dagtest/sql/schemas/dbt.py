"""The tables that dbt's YAML files, manifest.json and catalog.json describe."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from dagtest.model.tables import Column
from dagtest.sql.schemas.known import UNTYPED, Known

_KINDS = ("models", "seeds", "snapshots")


class Described(NamedTuple):
    parts: tuple[str, ...]
    """As much of the table's name as is known."""
    columns: dict[str, str]
    """Each column's type in the warehouse's own words; empty where none is given."""
    is_complete: bool
    service: str | None = None

    def known(self, service: str, origin: str) -> Known:
        from dagtest.sql.trees.columns import parse_column

        columns = tuple(
            parse_column(name, written, service) or Column(name, UNTYPED)
            for name, written in self.columns.items()
            if "." not in name
        )
        return Known(columns, origin, None if self.is_complete else f"{origin} may list only some of the columns")


def described_tables(document: Any) -> Iterator[Described]:
    if not isinstance(document, dict):
        return
    if "dbt_schema_version" in _mapping(document.get("metadata")):
        tables = _from_artifact(document)
    else:
        tables = _from_properties(document)
    yield from (table for table in tables if table.columns and table.parts)


def _from_artifact(artifact: dict[str, Any]) -> Iterator[Described]:
    adapter = artifact["metadata"].get("adapter_type")
    for node in _items([*_mapping(artifact.get("nodes")).values(), *_mapping(artifact.get("sources")).values()]):
        columns = _items(list(_mapping(node.get("columns")).values()))
        if place := _mapping(node.get("metadata")):
            in_order = sorted(columns, key=lambda column: column.get("index") or 0)
            yield Described(_name(place, place.get("name")), _types(in_order, "type"), is_complete=True)
        else:
            name = _name(node, node.get("alias") or node.get("identifier") or node.get("name"))
            yield Described(name, _types(columns, "data_type"), _has_contract(node), adapter)


def _from_properties(document: dict[str, Any]) -> Iterator[Described]:
    for source in _items(document.get("sources")):
        for table in _items(source.get("tables")):
            name = _name({"schema": source.get("name")} | source, table.get("identifier") or table.get("name"))
            yield Described(name, _types(_items(table.get("columns")), "data_type"), is_complete=False)
    for model in (model for kind in _KINDS for model in _items(document.get(kind))):
        # A model's schema depends on the profile and on macros.
        name = _name({}, _mapping(model.get("config")).get("alias") or model.get("name"))
        yield Described(name, _types(_items(model.get("columns")), "data_type"), _has_contract(model))


def _name(place: dict[str, Any], table: Any) -> tuple[str, ...]:
    """The parts after the last one that is absent or computed."""
    parts: list[str] = []
    for part in (place.get("database"), place.get("schema"), table):
        parts = [*parts, part] if isinstance(part, str) and "{" not in part else []
    return tuple(parts)


def _types(columns: list[dict[str, Any]], key: str) -> dict[str, str]:
    return {str(column["name"]).strip('"`'): str(column.get(key) or "") for column in columns if column.get("name")}


def _has_contract(model: dict[str, Any]) -> bool:
    return _mapping(_mapping(model.get("config")).get("contract")).get("enforced") is True


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _items(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
