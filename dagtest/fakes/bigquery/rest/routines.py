"""The `routines` methods, which speak of the same definitions as CREATE FUNCTION and its kin."""

from dagtest.fakes.bigquery.queries.session import QuerySession
from dagtest.fakes.bigquery.rest.common import body_of, page, tagged
from dagtest.fakes.bigquery.statements.options import option_values
from dagtest.fakes.bigquery.statements.routines import ROUTINE_TYPES
from dagtest.fakes.bigquery.statements.script import run_script
from dagtest.fakes.bigquery.storage.cells import json_text, string_literal
from dagtest.fakes.bigquery.storage.warehouse import Warehouse, dataset_of
from dagtest.fakes.google.conventions import Json, without_nulls
from dagtest.fakes.web.messages import Request
from dagtest.model.tables import Column
from dagtest.sql.googlesql import SyntaxNode, TableName, Unsupported, declared_type
from dagtest.sql.googlesql.syntax import quote
from dagtest.sql.googlesql.types import element, type_sql

_API_TYPES = {"FUNCTION": "SCALAR_FUNCTION", "TABLE_FUNCTION": "TABLE_VALUED_FUNCTION", "PROCEDURE": "PROCEDURE"}


def get(warehouse: Warehouse, _: Request, name: TableName) -> Json:
    if not (definition := warehouse.contents.routines.get(name)):
        raise warehouse.missing("Routine", name)
    body = definition.query or definition.body or next(iter(definition.items("sql_function_body")), None)
    parameters = (definition.function_declaration or definition).items("parameters")
    options = option_values(QuerySession(warehouse, name.project), definition.items("options_list"))
    resource = {
        "routineReference": {"projectId": name.project, "datasetId": name.dataset, "routineId": name.table},
        "routineType": _API_TYPES[ROUTINE_TYPES[definition.kind]],
        "language": "JAVASCRIPT" if definition.code else "SQL",
        "definitionBody": body.text if body else definition.code and definition.code.string_value,
        "arguments": [_argument(parameter) for parameter in parameters],
        "returnType": definition.return_type and _described(declared_type(definition.return_type)),
        "returnTableType": definition.return_tvf_schema and _table_described(definition.return_tvf_schema),
        "description": options.get("description"),
        "importedLibraries": options.get("library"),
    }
    return tagged(without_nulls(resource))


def list_all(warehouse: Warehouse, request: Request, dataset: TableName) -> Json:
    warehouse.dataset(dataset)
    routines = [
        get(warehouse, request, name) for name in sorted(warehouse.contents.routines) if dataset_of(name) == dataset
    ]
    if wanted := request.query.get("filter"):
        routines = [routine for routine in routines if wanted == f"routineType:{routine['routineType']}"]
    listed, more = page(routines, request.query)
    return {"routines": listed} | more


def insert(warehouse: Warehouse, request: Request, dataset: TableName) -> Json:
    body = body_of(request)
    name = dataset._replace(table=body["routineReference"]["routineId"])
    _define(warehouse, "CREATE", name, body)
    return get(warehouse, request, name)


def update(warehouse: Warehouse, request: Request, name: TableName) -> Json:
    _define(warehouse, "CREATE OR REPLACE", name, get(warehouse, request, name) | body_of(request))
    return get(warehouse, request, name)


def delete(warehouse: Warehouse, _: Request, name: TableName) -> None:
    if not warehouse.contents.routines.pop(name, None):
        raise warehouse.missing("Routine", name)


def _define(warehouse: Warehouse, verb: str, name: TableName, body: Json) -> None:
    kind = next((sql for sql, api in _API_TYPES.items() if api == body.get("routineType")), None)
    language = body.get("language") or "SQL"
    if not kind or language not in ("SQL", "JAVASCRIPT") or body.get("remoteFunctionOptions"):
        raise Unsupported(f"routines of the type {body.get('routineType')} in {language}")
    parameters = ", ".join(map(_argument_sql, body.get("arguments") or ()))
    ending, options = _body_sql(kind, language, body.get("definitionBody") or ""), _options_sql(body)
    clauses = f"{ending} {options}" if kind == "FUNCTION" else f"{options} {ending}"
    head = f"{verb} {kind.replace('_', ' ')} {quote(str(name))}({parameters})"
    run_script(QuerySession(warehouse, name.project), f"{head} {_returns_sql(body)} {clauses}")


def _argument_sql(argument: Json) -> str:
    if argument.get("argumentKind") in ("FIXED_TABLE", "ANY_TABLE"):
        raise Unsupported("a table as the argument of a routine that is created through the API")
    return f"{argument.get('mode') or ''} {quote(argument['name'])} {_type_sql(argument.get('dataType'))}"


def _returns_sql(body: Json) -> str:
    if table := body.get("returnTableType"):
        return f"RETURNS TABLE<{_fields_sql(table['columns'])}>"
    return f"RETURNS {_type_sql(body['returnType'])}" if body.get("returnType") else ""


def _options_sql(body: Json) -> str:
    """JSON's strings and lists are also SQL's."""
    values = {"description": body.get("description"), "library": body.get("importedLibraries")}
    options = [f"{name} = {json_text(value)}" for name, value in values.items() if value]
    return f"OPTIONS ({', '.join(options)})" if options else ""


def _fields_sql(fields: list[Json]) -> str:
    return ", ".join(f"{quote(field['name'])} {_type_sql(field['type'])}" for field in fields)


def _body_sql(kind: str, language: str, text: str) -> str:
    if language == "JAVASCRIPT":
        return f"LANGUAGE js AS {string_literal(text)}"
    return f"BEGIN\n{text.rstrip().rstrip(';')};\nEND" if kind == "PROCEDURE" else f"AS ({text}\n)"


def _type_sql(described: Json | None) -> str:
    if not described:
        return "ANY TYPE"
    if inner := described.get("arrayElementType") or described.get("rangeElementType"):
        return f"{described['typeKind']}<{_type_sql(inner)}>"
    if struct := described.get("structType"):
        return f"STRUCT<{_fields_sql(struct['fields'])}>"
    return described["typeKind"]


def _argument(parameter: SyntaxNode) -> Json:
    mode = parameter.procedure_parameter_mode
    argument = {"name": parameter.name.dotted} | ({"mode": mode} if mode not in (None, "NOT_SET") else {})
    if not parameter.type:
        return argument | {"argumentKind": "ANY_TYPE"}
    return argument | {"dataType": _described(declared_type(parameter.type))}


def _table_described(schema: SyntaxNode) -> Json:
    return {
        "columns": [{"name": one.name.dotted, "type": _described(declared_type(one.type))} for one in schema.columns]
    }


def _described(column: Column) -> Json:
    if column.mode == "REPEATED":
        return {"typeKind": "ARRAY", "arrayElementType": _described(element(column))}
    if column.fields:
        fields = [{"name": one.name, "type": _described(one)} for one in column.fields]
        return {"typeKind": "STRUCT", "structType": {"fields": fields}}
    return {"typeKind": type_sql(column)}
