"""Turning the values that Airflow's XCom cannot hold into ones that it can, and back."""

import sys
from base64 import b64decode, b64encode
from io import BytesIO
from typing import Any

TAG = "__saga__"


def pack(value: Any) -> Any:
    if isinstance(value, bytes | bytearray):
        return {TAG: "bytes", "data": b64encode(value).decode()}
    if isinstance(value, dict):
        if TAG in value or not all(isinstance(key, str) for key in value):
            return {TAG: "dict", "data": [[pack(key), pack(item)] for key, item in value.items()]}
        return {key: pack(item) for key, item in value.items()}
    if type(value) is list:
        return [pack(item) for item in value]
    # Airflow 2 would give a tuple back as a list.
    if type(value) is tuple:
        return {TAG: "tuple", "data": [pack(item) for item in value]}
    # No value can be pandas' unless pandas is loaded, and loading it takes a second.
    if pandas := sys.modules.get("pandas"):
        if isinstance(value, pandas.DataFrame):
            return {TAG: "parquet", "data": b64encode(value.to_parquet()).decode()}
        if isinstance(value, pandas.Timestamp):
            return value.to_pydatetime()
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.number | numpy.bool_):
        return value.item()
    return value


def unpack(value: Any) -> Any:
    if type(value) is list:
        return [unpack(item) for item in value]
    if not isinstance(value, dict):
        return value
    match value.get(TAG):
        case "bytes":
            return b64decode(value["data"])
        case "tuple":
            return tuple(unpack(value["data"]))
        case "dict":
            return {unpack(key): unpack(item) for key, item in value["data"]}
        case "parquet":
            import pandas

            return pandas.read_parquet(BytesIO(b64decode(value["data"])))
        case _:
            return {key: unpack(item) for key, item in value.items()}
