"""The clauses of DDL, as properties of the API's resources."""

from collections.abc import Callable, Sequence
from typing import Any

from dagtest.fakes.bigquery.fields import camel_case
from dagtest.fakes.bigquery.queries.session import QuerySession
from dagtest.fakes.bigquery.storage import schemas
from dagtest.fakes.bigquery.storage.cells import microseconds
from dagtest.fakes.google.conventions import Json
from dagtest.model.tables import Column
from dagtest.sql.googlesql import SyntaxNode, Unsupported, declared_type
from dagtest.sql.googlesql.partitions import partitioning


def _milliseconds(days: float) -> str:
    return str(round(days * 86_400_000))


_TYPES = {
    "description": Column("", "STRING"),
    "friendly_name": Column("", "STRING"),
    "expiration_timestamp": Column("", "TIMESTAMP"),
    "require_partition_filter": Column("", "BOOLEAN"),
}
_CHANGE_RESULTS: dict[str, tuple[object, ...]] = {
    "is_case_insensitive": (False,),
    "default_rounding_mode": ("ROUND_HALF_AWAY_FROM_ZERO",),
    "privacy_policy": (),
}
"""Options that would change what queries give, with the values that are harmless."""
_PROPERTIES: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "description": ("description", str),
    "friendly_name": ("friendlyName", str),
    "labels": ("labels", dict),
    "location": ("location", str),
    "rounding_mode": ("roundingMode", str),
    "require_partition_filter": ("requirePartitionFilter", bool),
    "expiration_timestamp": ("expirationTime", lambda moment: str(microseconds(moment) // 1000)),
    "default_table_expiration_days": ("defaultTableExpirationMs", _milliseconds),
    "default_partition_expiration_days": ("defaultPartitionExpirationMs", _milliseconds),
}


def option_values(session: QuerySession, options: Sequence[SyntaxNode]) -> dict[str, Any]:
    """A bare word, as in `format = CSV`, is its own value."""
    values = {}
    for option in options:
        name, value = option.name.dotted.lower(), option.value
        is_word = value.kind == "PathExpression" and value.names[0].dotted.lower() not in session.variables
        values[name] = value.dotted if is_word else session.value(value, _TYPES.get(name)).data
    return values


def properties(session: QuerySession, options: Sequence[SyntaxNode], resource: Json) -> Json:
    """The resource with these options set. NULL removes one."""
    resource = dict(resource)
    for name, value in option_values(session, options).items():
        if name in _PROPERTIES:
            key, convert = _PROPERTIES[name]
            resource[key] = None if value is None else convert(value)
        elif name in _CHANGE_RESULTS and value not in (None, *_CHANGE_RESULTS[name]):
            raise Unsupported(f"the option {name} = {value}")
        elif name == "partition_expiration_days" and "timePartitioning" in resource:
            expiry = {"expirationMs": value and _milliseconds(value)}
            resource["timePartitioning"] = resource["timePartitioning"] | expiry
    return {key: value for key, value in resource.items() if value is not None}


def declared_field(session: QuerySession, name: str, schema: SyntaxNode) -> Json:
    if schema.generated_column_info:
        raise Unsupported("generated columns")
    field = schemas.to_field(declared_type(schema, name))
    inner = schema.element_schema if schema.kind == "ArrayColumnSchema" else schema
    if inner.struct_fields:
        field["fields"] = [
            declared_field(session, one.name.dotted if one.name else "", one.schema) for one in inner.struct_fields
        ]
    keys = ["maxLength"] if field["type"] in ("STRING", "BYTES") else ["precision", "scale"]
    for key, size in zip(keys, inner.items("type_parameters"), strict=False):
        if size.text.isdigit():
            field[key] = size.text
    if schema.default_expression:
        field["defaultValueExpression"] = schema.default_expression.text
    if inner.collate:
        field["collation"] = inner.collate.collation_name.string_value
    return properties(session, schema.items("options_list"), field)


def declared_fields(session: QuerySession, elements: Sequence[SyntaxNode]) -> list[Json]:
    return [declared_field(session, one.name.dotted, one.schema) for one in elements if one.kind == "ColumnDefinition"]


def layout(statement: SyntaxNode, columns: Sequence[Column]) -> Json:
    """The partitioning and clustering that a statement asks for."""
    resource: Json = {}
    if statement.partition_by:
        column, unit, bounds = partitioning(statement.partition_by, columns)
        if bounds:
            span = dict(zip(("start", "end", "interval"), map(str, bounds), strict=True))
            resource["rangePartitioning"] = {"field": column, "range": span}
        else:
            resource["timePartitioning"] = {"type": unit} | ({"field": column} if column else {})
    if statement.cluster_by:
        resource["clustering"] = {"fields": [path.dotted for path in statement.items("cluster_by")]}
    return resource


def file_config(values: dict[str, Any]) -> Json:
    """The options of LOAD DATA, EXPORT DATA and external tables, by the names that jobs have for them."""
    renamed = {"uris": "sourceUris", "format": "sourceFormat", "header": "printHeader"}
    config = {renamed.get(name) or camel_case(name): value for name, value in values.items()}
    if str(config.get("sourceFormat")).upper() == "JSON":
        config["sourceFormat"] = "NEWLINE_DELIMITED_JSON"
    if prefix := config.pop("hivePartitionUriPrefix", None):
        config["hivePartitioningOptions"] = {
            "mode": "AUTO",
            "sourceUriPrefix": prefix,
            "requirePartitionFilter": bool(config.pop("requireHivePartitionFilter", False)),
        }
    return config
