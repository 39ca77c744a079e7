"""Functions that only Python can compute, although the evaluator cannot call Python.

Such a function becomes a CASE over the arguments seen so far. A new argument stops the query with an error
that holds it; its answer is computed, and the query runs again.
"""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from dagtest.fakes.bigquery.rewrites.javascript import javascript_function
from dagtest.fakes.bigquery.storage.cells import literal, string_literal
from dagtest.model.tables import Column
from dagtest.sql.googlesql import SyntaxNode, Unsupported, declared_type, parse
from dagtest.sql.googlesql.errors import Failed
from dagtest.sql.googlesql.syntax import quote

MAX_CALLS = 300
UNSUPPORTED = "dagtest cannot evaluate: "
"""Starts the message with which rewritten SQL gives up."""

_ASKING = "dagtest asks: "
_CATCHERS = ("IFERROR", "ISERROR", "NULLIFERROR")

T = TypeVar("T")
Compute = Callable[[dict[str, Any]], Any]


class Callbacks:
    def __init__(self) -> None:
        self._functions: dict[str, tuple[Compute, Column]] = {}
        self._answers: dict[str, dict[str, str]] = {}
        self._used = False

    def lookup(self, key: str, arguments: list[str], compute: Compute, result: Column) -> str:
        """SQL for `compute`, which gets the named arguments as TO_JSON_STRING writes them. `key` identifies it."""
        self._used = True
        self._functions[key] = compute, result
        question = f"TO_JSON_STRING(STRUCT({', '.join(arguments)}))"
        answers = self._answers.setdefault(key, {}).items()
        cases = "".join(f"WHEN {string_literal(asked)} THEN {answer} " for asked, answer in answers)
        asker = string_literal(f"{_ASKING}{list(self._functions).index(key)} ")
        ask = f"ERROR({asker} || TO_HEX(CAST({question} AS BYTES)))"
        return f"CASE {question} WHEN '' THEN {literal(None, result)} {cases}ELSE {ask} END"

    def in_sql(self, definition: SyntaxNode) -> SyntaxNode:
        """A JavaScript function's definition, as a SQL function."""
        if not definition.language or definition.language.dotted.lower() != "js" or definition.is_aggregate:
            return definition
        parameters = definition.function_declaration.parameters
        names = [quote(parameter.name.dotted) for parameter in parameters.children]
        result = declared_type(definition.return_type)
        body = self.lookup(definition.text, names, javascript_function(definition, result), result)
        return parse(f"CREATE FUNCTION f{parameters.text} AS ({body})")[0]

    def settle(self, statement: SyntaxNode, evaluate: Callable[[], T]) -> T:
        self._used = False
        for _ in range(MAX_CALLS):
            try:
                result = evaluate()
            except Failed as failure:
                if UNSUPPORTED in failure.message:
                    raise Unsupported(failure.message.partition(UNSUPPORTED)[2]) from None
                if _ASKING not in failure.message:
                    raise
                self._answer(*failure.message.partition(_ASKING)[2].split()[:2])
                continue
            if self._used and any(call.function.dotted.upper() in _CATCHERS for call in statement.walk("FunctionCall")):
                raise Unsupported("IFERROR and its kin cannot be combined with JavaScript or NORMALIZE")
            return result
        raise Unsupported(f"JavaScript and NORMALIZE are limited to {MAX_CALLS} different calls in a statement")

    def _answer(self, number: str, encoded: str) -> None:
        key, question = list(self._functions)[int(number)], bytes.fromhex(encoded).decode()
        compute, result = self._functions[key]
        self._answers[key][question] = literal(compute(json.loads(question)), result)
