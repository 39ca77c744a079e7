"""Turning GoogleSQL's refusals into faults that name their culprit."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from dagtest.model.sql import SqlFault
from dagtest.model.suggest import did_you_mean
from dagtest.sql.advice import duplicate_column, grouping_help, unknown_column
from dagtest.sql.fault import SqlMistake
from dagtest.sql.googlesql import Refused, SyntaxNode
from dagtest.sql.schemas.known import Known

_DUPLICATE = re.compile(r"(?:Found duplicate\(s\): |[Dd]uplicate (?:column )?name )`?([^\s,`]+)")
_UNKNOWN = re.compile(
    r"(?:Unrecognized name: |^Name |^Column |^Field name )`?([^\s;`]+)`?(?:;|$| not found| is not| does)"
)
_STRUCT_TYPE = re.compile(r"STRUCT<.{80,}")
_UNGROUPED = re.compile(r"references (?:column )?(\S+) which is neither")
_FOREIGN = re.compile(r"(Function|Type) not found: (\w+)")
_MAX_QUOTED, _MAX_SIGNATURES = 100, 3
_ELSEWHERE = {
    "NOW": "CURRENT_TIMESTAMP()", "GETDATE": "CURRENT_TIMESTAMP()", "NVL": "IFNULL", "ISNULL": "IFNULL",
    "DATEDIFF": "DATE_DIFF", "DATEADD": "DATE_ADD", "TO_CHAR": "FORMAT_DATE", "TO_DATE": "PARSE_DATE", "LEN": "LENGTH",
    "GROUP_CONCAT": "STRING_AGG", "LISTAGG": "STRING_AGG", "VARCHAR": "STRING", "TEXT": "STRING", "FLOAT": "FLOAT64",
}  # fmt: skip
_ADVICE = {
    r"must have a WHERE clause": "write WHERE TRUE to mean every row",
    r"must be qualified with a dataset": "write dataset.table, or give the job a default dataset",
    r"is ambiguous": "put the table's alias before the column",
    r"Expected keyword ALL or keyword DISTINCT": "write UNION ALL or UNION DISTINCT",
    r"declarations are allowed only": "move this DECLARE up",
    r"WITH RECURSIVE is only": "move it to the start of the statement's query",
    r"FULL OUTER JOIN cannot": "compare a column of each side with =",
    r"can be de-correlated": "join the table, and pick the row with QUALIFY or ARRAY_AGG",
    r"inside a transaction": "move it out of the transaction, or use a temporary table",
    r"wild card URI": "end the name with, for example, -*.csv",
    r"columns must be named": "name it with AS",
    r"Query parameter .* not found": "add it to the job's queryParameters",
    r'Unexpected "\{"|Illegal input character "\{"': "check that this text is rendered as a template",
    r'Unexpected "\["': "this looks like legacy SQL; GoogleSQL quotes names with backticks",
}


def explain(refusal: Refused, node: SyntaxNode | None, tables: Sequence[Known]) -> SqlMistake:
    offset = refusal.offset if refusal.offset is not None else node.start if node else 0
    message, _, details = refusal.message.partition("\n")
    if refusal.kind == "duplicate-column" and node and (found := _DUPLICATE.search(message)):
        return _duplicate(found[1], node, offset)
    if name := unknown_name(refusal):
        return _unknown(message, name, offset, tables)
    if found := _UNGROUPED.search(message):
        return SqlMistake("grouping", offset, message, grouping_help(found[1]))
    if found := _FOREIGN.match(message):
        instead = _ELSEWHERE.get(found[2].upper())
        kind: SqlFault = "type" if found[1] == "Type" else "unknown-name"
        return SqlMistake(kind, offset, message, instead and f"BigQuery calls it {instead}")
    advice = next((advice for pattern, advice in _ADVICE.items() if re.search(pattern, message)), None)
    fault = SqlMistake(refusal.kind, offset, message, advice)
    if "ambiguous" in message:
        return fault._replace(needs="names")
    if node is None or advice:
        return fault
    return _mistyped(fault, details, node)


def _mistyped(fault: SqlMistake, details: str, statement: SyntaxNode) -> SqlMistake:
    """What is left may rest on the types of columns, unless its culprit names none."""
    culprit = _culprit(statement, fault.offset)
    if fault.message.startswith("No matching signature"):
        message, advice = _mismatch(fault.message, details, culprit)
        fault = fault._replace(message=message, help=advice)
    elif fault.message.startswith("Cannot coerce"):
        culprit, fault = statement, fault._replace(help="CAST it; a date or a text needs quotes")
    return fault if culprit and _is_constant(culprit) else fault._replace(needs="types")


def unknown_name(refusal: Refused) -> str | None:
    """The column or field whose absence a refusal is about."""
    found = _UNKNOWN.search(refusal.message.partition("\n")[0]) if refusal.kind == "unknown-name" else None
    return found[1] if found else None


def _unknown(message: str, name: str, offset: int, tables: Sequence[Known]) -> SqlMistake:
    """GoogleSQL knows what is in sight, so its own suggestion wins. The tables' columns serve where it has none."""
    message, _, meant = message.partition("; Did you mean ")
    message = _STRUCT_TYPE.sub("its record", message)
    names = [other for table in tables for other in table.names]
    if message.startswith("Field") and not meant:
        names = [field.name for table in tables for column in table.columns for field in column.fields]
        names = get_close_matches(name, names, n=1, cutoff=0.8)
    elif meant or name.lower() in map(str.lower, names):
        names = [meant.strip("`?")]
    return unknown_column(message, name, offset, names, tables)


def undeclared(name: SyntaxNode, variables: Sequence[str]) -> SqlMistake:
    advice = did_you_mean(name.dotted, variables) or "DECLARE it at the start of the script"
    return SqlMistake("unknown-name", name.start, f"Undeclared variable: {name.dotted}", advice)


def _duplicate(name: str, statement: SyntaxNode, offset: int) -> SqlMistake:
    select = next(statement.query.query_expr.walk("Select"), None) if statement.query else None
    items = select.items("select_list") if select and not statement.table_element_list else []
    written = [item for item in items if _output_name(item).lower() == name.lower()]
    stars = [item for item in items if "Star" in item.expression.kind]
    if len(written) < 2 and stars:
        return duplicate_column(name, stars[0].start, from_star=True)._replace(needs="names")
    return duplicate_column(name, written[1].start if len(written) > 1 else offset, from_star=False)


def _output_name(item: SyntaxNode) -> str:
    if item.alias:
        return item.alias.dotted
    return item.expression.children[-1].dotted if item.expression.kind == "PathExpression" else ""


def _culprit(root: SyntaxNode, offset: int) -> SyntaxNode | None:
    candidates = root.walk("BinaryExpression", "FunctionCall", "BetweenExpression", "InExpression")
    around = [node for node in candidates if node.start <= offset < node.end]
    return next((node for node in around if node.start == offset), around[-1] if around else None)


def _mismatch(message: str, details: str, culprit: SyntaxNode | None) -> tuple[str, str]:
    if types := re.search(r"Argument types: (.*)", details):
        message += f" for argument types: {types[1]}"
    if culprit and len(text := " ".join(culprit.text.split())) <= _MAX_QUOTED:
        message += f", in {text}"
    signatures = re.findall(r"Signature: (.*)", details)
    if "function" in message and signatures:
        return message, f"it takes {' or '.join(signatures[:_MAX_SIGNATURES])}"
    return message, "CAST one side to fit"


def _is_constant(expression: SyntaxNode) -> bool:
    return all(path.parent and path.parent.function is path for path in expression.walk("PathExpression"))
