"""JavaScript functions, on QuickJS."""

import json
from collections.abc import Callable
from typing import Any

from dagtest.fakes.bigquery.storage import parsing
from dagtest.model.tables import Column
from dagtest.sql.googlesql import SyntaxNode, Unsupported, declared_type
from dagtest.sql.googlesql.errors import Failed
from dagtest.sql.googlesql.types import element, type_sql

MAX_SECONDS, MAX_BYTES = 5, 128 * 2**20

_PROGRAM = """JSON.stringify([(function ({names}) {{
{code}
}})({arguments})], (key, value) => typeof value == "number" && !isFinite(value) ? String(value) : value)"""


def javascript_function(definition: SyntaxNode, result: Column) -> Callable[[dict[str, Any]], Any]:
    name = definition.function_declaration.name.dotted
    declared = definition.function_declaration.items("parameters")
    if not all(parameter.type for parameter in declared):
        raise Unsupported(f"the JavaScript function {name} has a parameter of any type")
    parameters = [declared_type(parameter.type, parameter.name.dotted) for parameter in declared]
    if "Math.random" in definition.code.string_value:
        # Its first answer for some arguments would be given for all rows that have them.
        raise Unsupported(f"the JavaScript function {name} draws random numbers")
    if any(option.name.dotted.lower() == "library" for option in definition.items("options_list")):
        raise Unsupported(f"the JavaScript function {name} needs a library")

    def call(arguments: dict[str, Any]) -> Any:
        try:
            import quickjs
        except ImportError:
            raise Unsupported("JavaScript functions need the package quickjs-ng") from None
        context = quickjs.Context()
        context.set_time_limit(MAX_SECONDS)
        context.set_memory_limit(MAX_BYTES)
        program = _PROGRAM.format(
            names=", ".join(parameter.name for parameter in parameters),
            code=definition.code.string_value,
            arguments=", ".join(_source(arguments[parameter.name], parameter) for parameter in parameters),
        )
        try:
            returned = json.loads(context.eval(program))[0]
        except quickjs.JSException as error:
            cause = str(error).partition("\n")[0]
            if cause.startswith(("InternalError", "null")) or "Intl" in cause:
                raise Unsupported(f"the JavaScript function {name} was stopped: {cause}") from None
            raise Failed(f"{cause} at {name}({', '.join(map(type_sql, parameters))})") from None
        try:
            return None if returned is None else parsing.from_json(returned, result, ignore_unknown=True)
        except ValueError:
            raise Unsupported(
                f"{name} returned {returned!r}, which BigQuery may coerce to {type_sql(result)}"
            ) from None

    return call


def _source(value: Any, column: Column) -> str:
    """A value in JavaScript. INT64 and decimals arrive as strings, as they do in BigQuery."""
    if value is None:
        return "null"
    if column.mode == "REPEATED":
        return f"[{', '.join(_source(item, element(column)) for item in value)}]"
    match column.type:
        case "RECORD":
            members = (f"{json.dumps(field.name)}: {_source(value[field.name], field)}" for field in column.fields)
            return f"{{{', '.join(members)}}}"
        case "INTEGER" | "NUMERIC" | "BIGNUMERIC":
            return json.dumps(str(value))
        case "FLOAT":
            return f"Number({json.dumps(value)})"
        case "TIMESTAMP" | "DATE":
            return f"new Date({json.dumps(value)})"
    return json.dumps(value)
