"""Whether a task's code uses the data interval as a window."""

import ast
import re

from dagtest.inspect.code.body import FunctionBody
from dagtest.inspect.syntax import literal_text
from dagtest.model.findings import Location

_PRINTS = re.compile(r"print|pprint|.*\b(log|logger|logging)\b.*", re.IGNORECASE)
_SHIFTS = {"subtract", "add", "start_of", "end_of", "replace", "ds_add"}
_START, _END = "data_interval_start", "data_interval_end"


def interval_window(body: FunctionBody) -> Location | None:
    """Where the function uses the interval's start, if it uses both of its ends unshifted."""
    code = body.own.code
    if not {_START, _END} <= {*code.co_varnames, *code.co_consts} or body.own.names & _SHIFTS:
        return None
    if any(isinstance(node, ast.Sub | ast.Add) for node in body.nodes):
        return None
    prints = (node for node in body.nodes if isinstance(node, ast.Call) and _PRINTS.fullmatch(ast.unparse(node.func)))
    printed = {part for call in prints for part in ast.walk(call)}
    for node in body.nodes:
        if node not in printed and _START in (getattr(node, "id", None), literal_text(node)):
            return body.at(node)
    return None
