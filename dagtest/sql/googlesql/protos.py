"""GoogleSQL's protocol buffers, in a descriptor pool of our own.

The package's generated modules demand protobuf 6, while many Airflow installs are pinned to 4 or 5.
The descriptors inside those modules load on any version.
"""

import ast
import re
from functools import cache
from importlib import import_module
from typing import Any

from dagtest.sql.googlesql.install import googlesql_folder

_SERIALIZED = re.compile(r"AddSerializedFile\((b'.*')\)$", re.MULTILINE)


def message(name: str, /, **fields: Any) -> Any:
    """Make a message by its name below `zetasql.`, such as `local_service.ParseRequest`."""
    return message_class(name)(**fields)


@cache
def message_class(name: str) -> Any:
    from google.protobuf.message_factory import GetMessageClass

    return GetMessageClass(_pool().FindMessageTypeByName(f"zetasql.{name}"))


@cache
def enum_numbers(name: str) -> dict[str, int]:
    return {value.name: value.number for value in _pool().FindEnumTypeByName(f"zetasql.{name}").values}


def unwrap(node: Any) -> Any:
    """Step through the `Any...` messages that stand for abstract classes in GoogleSQL's trees."""
    while node.DESCRIPTOR.name.startswith("Any"):
        node = node.ListFields()[0][1]
    return node


def inherited(node: Any, field: str) -> Any:
    """Read a field of a tree node or of its base classes, which are nested in it as `parent`."""
    while field not in node.DESCRIPTOR.fields_by_name:
        node = node.parent
    return getattr(node, field)


@cache
def _pool() -> Any:
    from google.protobuf.descriptor_pool import DescriptorPool
    from google.protobuf.internal import api_implementation

    # Lifts the limit of 100 nested messages, which a sum of 25 terms exceeds.
    if native := getattr(api_implementation, "_c_module", None):
        native.SetAllowOversizeProtos(True)
    pool = DescriptorPool()
    _add_file(pool, "zetasql/local_service/local_service.proto", set())
    return pool


def _add_file(pool: Any, name: str, added: set[str]) -> None:
    from google.protobuf.descriptor_pb2 import FileDescriptorProto

    added.add(name)
    module = name.removesuffix(".proto") + "_pb2"
    if name.startswith("zetasql/"):
        source = (googlesql_folder() / "_pb2" / f"{module}.py").read_text(encoding="utf-8")
        serialized = ast.literal_eval(_SERIALIZED.findall(source)[0])
    else:
        serialized = import_module(module.replace("/", ".")).DESCRIPTOR.serialized_pb
    for dependency in FileDescriptorProto.FromString(serialized).dependency:
        if dependency not in added:
            _add_file(pool, dependency, added)
    pool.AddSerializedFile(serialized)
