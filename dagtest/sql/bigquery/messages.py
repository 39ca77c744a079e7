"""Turning GoogleSQL's refusals into faults that name their culprit."""

import re
from collections.abc import Sequence

from dagtest.model.suggest import did_you_mean
from dagtest.sql.advice import duplicate_column, grouping_help, unknown_column
from dagtest.sql.fault import Fault
from dagtest.sql.googlesql import Node, Refused
from dagtest.sql.schemas.known import Known

_DUPLICATE = re.compile(r"(?:Found duplicate\(s\): |[Dd]uplicate column name |columns? with name )`?([^\s,`]+)")
_UNKNOWN = re.compile(
    r"(?:Unrecognized name: |^Name |^Column |^Field name )`?([^\s;`]+)`?(?:;|$| not found| is not| does)"
)
_UNGROUPED = re.compile(r"references (?:column )?(\S+) which is neither")
_ELSEWHERE = {
    "NOW": "CURRENT_TIMESTAMP()", "GETDATE": "CURRENT_TIMESTAMP()", "NVL": "IFNULL", "ISNULL": "IFNULL",
    "DATEDIFF": "DATE_DIFF", "DATEADD": "DATE_ADD", "TO_CHAR": "FORMAT_DATE", "TO_DATE": "PARSE_DATE", "LEN": "LENGTH",
    "GROUP_CONCAT": "STRING_AGG", "LISTAGG": "STRING_AGG", "VARCHAR": "STRING", "TEXT": "STRING", "FLOAT": "FLOAT64",
}  # fmt: skip
_ADVICE = {
    r"must have a WHERE clause": "write WHERE TRUE to mean every row",
    r"must be qualified with a dataset": "write dataset.table, or give the job a default dataset",
    r"is ambiguous": "put the table's alias before the column",
    r"Query parameter .* not found": "add it to the job's queryParameters",
    r'Unexpected "\{"|Illegal input character "\{"': "check that this text is rendered as a template",
    r'Unexpected "\["': "this looks like legacy SQL; GoogleSQL quotes names with backticks",
    r"No matching signature for operator": "CAST one side to the other's type",
}


def explain(refusal: Refused, node: Node | None, tables: Sequence[Known]) -> Fault:
    offset = refusal.offset if refusal.offset is not None else node.start if node else 0
    message, _, details = refusal.message.partition("\n")
    if refusal.kind == "duplicate-column" and node and (found := _DUPLICATE.search(message)):
        return _duplicate(found[1], node, offset)
    if refusal.kind == "unknown-name" and (found := _UNKNOWN.search(message)):
        names = [name for table in tables for name in table.names if name.lower() != found[1].lower()]
        return unknown_column(message.partition("; Did you")[0], found[1], offset, names, tables)._replace(
            **({"help": f"did you mean {message.partition('; Did you mean ')[2]}"} if "; Did you" in message else {})
        )
    if found := _UNGROUPED.search(message):
        return Fault("grouping", offset, message, grouping_help(found[1]))
    if found := re.match(r"(?:Function|Type) not found: (\w+)", message):
        instead = _ELSEWHERE.get(found[1].upper())
        return Fault(refusal.kind, offset, message, instead and f"BigQuery calls it {instead}")
    advice = next((advice for pattern, advice in _ADVICE.items() if re.search(pattern, message)), None)
    if refusal.kind == "syntax":
        return Fault("syntax", offset, message, advice)
    if message.startswith("No matching signature"):
        message = _mismatch(message, details, node, offset)
        advice = advice or _signatures(details)
    return Fault(refusal.kind, offset, message, advice, "types")


def undeclared(name: Node, variables: Sequence[str]) -> Fault:
    advice = did_you_mean(name.dotted, variables) or "DECLARE it at the start of the script"
    return Fault("unknown-name", name.start, f"Undeclared variable: {name.dotted}", advice)


def _duplicate(name: str, statement: Node, offset: int) -> Fault:
    query = statement.query
    select = query and next((one for one in query.query_expr.walk("Select")), None) if query else None
    items = select.items("select_list") if select and not statement.table_element_list else []
    written = [item for item in items if _output_name(item).lower() == name.lower()]
    stars = [item for item in items if "Star" in item.expression.kind]
    if len(written) < 2 and stars:
        return duplicate_column(name, stars[0].start, from_star=True)._replace(needs="names")
    return duplicate_column(name, written[1].start if len(written) > 1 else offset, from_star=False)


def _output_name(item: Node) -> str:
    if item.alias:
        return item.alias.dotted
    return item.expression.children[-1].dotted if item.expression.kind == "PathExpression" else ""


def _mismatch(message: str, details: str, node: Node | None, offset: int) -> str:
    if types := re.search(r"Argument types: (.*)", details):
        message += f" for argument types: {types[1]}"
    candidates = node.walk("BinaryExpression", "FunctionCall", "BetweenExpression", "InExpression") if node else ()
    around = [one for one in candidates if one.start <= offset < one.end]
    culprit = next((one for one in around if one.start == offset), around[-1] if around else None)
    text = " ".join(culprit.text.split()) if culprit else ""
    return f"{message}, in {text}" if 0 < len(text) <= 80 else message


def _signatures(details: str) -> str | None:
    signatures = re.findall(r"Signature: (.*)", details)
    return f"it takes {' or '.join(signatures[:3])}" if signatures else None
