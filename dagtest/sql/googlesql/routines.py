"""CREATE FUNCTION and CREATE TABLE FUNCTION statements, as entries in a catalog."""

from collections.abc import Callable
from typing import Any

from dagtest.sql.googlesql import types
from dagtest.sql.googlesql.errors import Unsupported
from dagtest.sql.googlesql.syntax import SyntaxNode


def add_routine(catalog: Any, name: str, definition: SyntaxNode, bind: Callable[[SyntaxNode], str]) -> None:
    """SQL bodies become templates, which GoogleSQL resolves at each call and can inline."""
    parameters = definition.function_declaration.items("parameters")
    names = [parameter.name.dotted for parameter in parameters]
    signature = {"argument": [_argument(parameter) for parameter in parameters]}
    if definition.kind == "CreateTableFunctionStatement":
        if not definition.query:
            raise Unsupported("a table function is not written in SQL")
        result = {"kind": "ARG_TYPE_RELATION"} | _relation(definition.return_tvf_schema)
        catalog.custom_tvf.add(
            name_path=[name],
            type="TEMPLATED_SQL_TVF",
            signature=signature | {"return_type": result},
            argument_name=names,
            parse_resume_location=_template(bind(definition.query)),
        )
        return
    function = {
        "name_path": [name],
        "group": "UDF",
        "mode": "AGGREGATE" if definition.is_aggregate else "SCALAR",
        "signature": [signature | {"return_type": _typed(definition.return_type)}],
        "options": {"supports_safe_error_mode": True, "supports_null_handling_modifier": bool(definition.code)},
    }
    if body := definition.sql_function_body:
        text = bind(body.expression)
        if definition.return_type:
            # GoogleSQL fails when it has to coerce a template's struct by itself.
            text = f"CAST({text} AS {types.type_sql(types.declared_type(definition.return_type))})"
        function |= {
            "group": "Templated_SQL_Function",
            "templated_sql_function_argument_name": names,
            "parse_resume_location": _template(text),
        }
    catalog.custom_function.add(**function)


def _template(body: str) -> dict[str, Any]:
    return {"input": f"({body}\n)", "allow_resume": True}


def _typed(type_node: SyntaxNode | None) -> dict[str, Any]:
    if not type_node:
        return {"kind": "ARG_TYPE_ARBITRARY", "num_occurrences": -1}
    return {"kind": "ARG_TYPE_FIXED", "type": types.to_proto(types.declared_type(type_node)), "num_occurrences": -1}


def _relation(schema: SyntaxNode | None) -> dict[str, Any]:
    if not schema:
        return {}
    columns = [
        {"name": column.name.dotted, "type": types.to_proto(types.declared_type(column.type))}
        for column in schema.children
    ]
    return {"options": {"relation_input_schema": {"column": columns}, "extra_relation_input_columns_allowed": True}}


def _argument(parameter: SyntaxNode) -> dict[str, Any]:
    template = parameter.templated_parameter_type
    if parameter.tvf_schema or (template and template.text.upper().endswith("TABLE")):
        return {"kind": "ARG_TYPE_RELATION", "num_occurrences": -1} | _relation(parameter.tvf_schema)
    naming = {"argument_name": parameter.name.dotted, "named_argument_kind": "POSITIONAL_OR_NAMED"}
    return _typed(parameter.type) | {"options": naming | {"is_not_aggregate": bool(parameter.is_not_aggregate)}}
