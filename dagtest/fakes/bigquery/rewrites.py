"""What BigQuery computes and the reference evaluator does not, in terms of what it does.

Approximate aggregates become exact ones, which agree with BigQuery on data of a test's size.
"""

import unicodedata
from base64 import b32decode, b32encode, b64decode
from collections.abc import Callable

from dagtest.fakes.bigquery import formats
from dagtest.fakes.bigquery.callbacks import UNSUPPORTED, Callbacks
from dagtest.model.tables import Column
from dagtest.sql.googlesql import Node, Unsupported
from dagtest.sql.googlesql.edits import Pieces, Rewrite, fill, joined
from dagtest.sql.googlesql.errors import Failed
from dagtest.sql.googlesql.names import with_entry

USER = "dagtest@example.com"

# A sketch is this mark and the distinct values' fingerprints. It is not in BigQuery's format.
_MARK = "dagtest-sketch:"
_PACK = f"""(
  SELECT CAST('{_MARK}' || STRING_AGG(DISTINCT _item, ',' ORDER BY _item) AS BYTES) FROM UNNEST({{items}}) AS _item)"""
_UNPACK = f"""ARRAY(
  SELECT _item FROM UNNEST({{sketches}}) AS _sketch, UNNEST(SPLIT(IF(
    STARTS_WITH(_sketch, b'{_MARK}'),
    CAST(SUBSTR(_sketch, {len(_MARK) + 1}) AS STRING),
    IF(_sketch IS NULL, CAST(NULL AS STRING), ERROR('{UNSUPPORTED}sketches that BigQuery itself made'))
  ))) AS _item)"""
_COUNT = "(SELECT COUNT(DISTINCT _item) FROM UNNEST({items}) AS _item)"

# By function: how many arguments it takes, and its replacement, where they are {a}, {b} and {c}.
_TEMPLATES: dict[str, tuple[tuple[int, ...], str]] = {
    "SESSION_USER": ((0,), f"'{USER}'"),
    "APPROX_COUNT_DISTINCT": ((1,), "COUNT(DISTINCT {a})"),
    "APPROX_QUANTILES": (
        (2,),
        """WITH(_all AS ARRAY_AGG({distinct} {a} {nulls}), _size AS ARRAY_LENGTH(_all),
          _sorted AS ARRAY(SELECT _item FROM UNNEST(_all) AS _item ORDER BY _item),
          IF(_size > 0, ARRAY(
            SELECT _sorted[OFFSET(GREATEST(DIV(_step * _size + ({b}) - 1, {b}) - 1, 0))]
            FROM UNNEST(GENERATE_ARRAY(0, {b})) AS _step ORDER BY _step
          ), NULL))""",
    ),
    "APPROX_TOP_COUNT": (
        (2,),
        """WITH(_all AS ARRAY_AGG(STRUCT({a} AS value)), IF(_all IS NULL, NULL, ARRAY(
          SELECT AS STRUCT value, COUNT(*) AS count FROM UNNEST(_all)
          GROUP BY value ORDER BY count DESC LIMIT {b})))""",
    ),
    "APPROX_TOP_SUM": (
        (3,),
        """WITH(_all AS ARRAY_AGG(STRUCT({a} AS value, {b} AS weight)), IF(_all IS NULL, NULL, ARRAY(
          SELECT AS STRUCT value, SUM(IF(weight < 0, ERROR('A weight cannot be negative'), weight)) AS sum
          FROM UNNEST(_all) GROUP BY value ORDER BY sum DESC LIMIT {c})))""",
    ),
    "HLL_COUNT.INIT": (
        (1, 2),
        "WITH(_all AS ARRAY_AGG(CAST(FARM_FINGERPRINT(NULLIF(TO_JSON_STRING({a}), 'null')) AS STRING)), "
        + _PACK.format(items="_all")
        + ")",
    ),
    "HLL_COUNT.MERGE_PARTIAL": (
        (1,),
        "WITH(_all AS ARRAY_AGG({a}), " + _PACK.format(items=_UNPACK.format(sketches="_all")) + ")",
    ),
    "HLL_COUNT.MERGE": (
        (1,),
        "WITH(_all AS ARRAY_AGG({a}), " + _COUNT.format(items=_UNPACK.format(sketches="_all")) + ")",
    ),
    "HLL_COUNT.EXTRACT": ((1,), "WITH(_all AS [{a}], " + _COUNT.format(items=_UNPACK.format(sketches="_all")) + ")"),
}
_MAKE_SKETCHES = ("HLL_COUNT.INIT", "HLL_COUNT.MERGE_PARTIAL")

# Text of these characters is its own normal form, and LOWER folds its case.
_ASCII, _COMPOSED_LATIN = r"\x00-\x7f", r"\x{c0}-\x{de}\x{e0}-\x{ff}"


def rewriter(callbacks: Callbacks) -> Rewrite:
    def rewrite(node: Node) -> Pieces | None:
        if node.kind == "FunctionCall":
            name = node.function.dotted.upper().removeprefix("SAFE.")
            if name in ("NORMALIZE", "NORMALIZE_AND_CASEFOLD"):
                return _normalize(node, name != "NORMALIZE", callbacks)
            if formats.FUNCTIONS.fullmatch(name):
                return formats.portable_format(node, name)
            if name in ("NET.REG_DOMAIN", "NET.PUBLIC_SUFFIX"):
                raise Unsupported(f"the function {name}")
            if name in _IN_PYTHON:
                return _in_python(node, name, callbacks)
            return _from_template(node, name) if name in _TEMPLATES else None
        return _BY_KIND[node.kind](node) if node.kind in _BY_KIND else None

    return rewrite


def _from_template(call: Node, name: str) -> Pieces | None:
    counts, template = _TEMPLATES[name]
    arguments, owner = call.arguments or [], call.parent
    if len(arguments) not in counts or call.having_modifier or call.where_expr:
        return None
    compared = owner and owner.kind in ("FunctionCall", "CastExpression", "BinaryExpression")
    if name in _MAKE_SKETCHES and owner and compared and not owner.text.upper().startswith("HLL_COUNT."):
        raise Unsupported("the bytes of a sketch are not those that BigQuery would give")
    return fill(
        template,
        **dict(zip("abc", arguments, strict=False)),
        distinct="DISTINCT" if call.distinct else "",
        nulls="" if call.null_handling_modifier == "RESPECT_NULLS" else "IGNORE NULLS",
    )


def _normalize(call: Node, fold: bool, callbacks: Callbacks) -> Pieces | None:
    """The module was built without Unicode's normalisation tables."""
    text, *rest = call.arguments or [None]
    form = rest[0].text.upper() if rest else "NFC"
    if not text or len(rest) > 1 or form not in ("NFC", "NFD", "NFKC", "NFKD"):
        return None

    def normalize(arguments: dict[str, str]) -> str:
        normal = unicodedata.normalize(form, arguments["_text"])  # type: ignore[arg-type]
        return unicodedata.normalize(form, normal.casefold()) if fold else normal  # type: ignore[arg-type]

    plain = _ASCII + (_COMPOSED_LATIN if form.endswith("C") else "")
    asked = callbacks.lookup(f"{form} {fold}", ["_text"], normalize, Column("", "STRING"))
    otherwise = "LOWER(_text)" if fold else "_text"
    return [
        "WITH(_text AS STRUCT<s STRING>((",
        text,
        f")).s, IF(REGEXP_CONTAINS(_text, r'[^{plain}]'), {asked}, {otherwise}))",
    ]


def _in_python(call: Node, name: str, callbacks: Callbacks) -> Pieces | None:
    takes, gives, compute = _IN_PYTHON[name]
    if len(call.arguments or ()) != 1 or call.function.dotted.upper() != name:
        return None
    asked = callbacks.lookup(name, ["_given"], lambda arguments: compute(arguments["_given"]), Column("", gives))
    return [f"WITH(_given AS STRUCT<x {takes}>((", call.arguments[0], f")).x, IF(_given IS NULL, NULL, {asked}))"]


def _from_base32(text: str) -> bytes:
    try:
        return b32decode(text + "=" * (-len(text) % 8), casefold=True)
    except ValueError:
        raise Failed("Failed to decode invalid base32 string") from None


def _collated_comparison(comparison: Node) -> Pieces | None:
    """The module was built without collation tables. Equality under `und:ci` needs none."""
    operands = [comparison.lhs, *(comparison.items("in_list") or [comparison.rhs])]
    if (
        comparison.op not in (None, "EQ", "NE", "NE2", "LIKE")
        or None in operands
        or not any(map(_ignores_case, operands))
    ):
        return None
    left, *right = (["LOWER(", one.arguments[0] if _ignores_case(one) else one, ")"] for one in operands)
    negation = "NOT " if comparison.is_not or comparison.op in ("NE", "NE2") else ""
    return [*left, f" {negation}{'LIKE' if comparison.op == 'LIKE' else 'IN'} (", *joined(", ", right), ")"]


def _ignores_case(operand: Node) -> bool:
    is_collate = operand.kind == "FunctionCall" and operand.function.dotted.upper() == "COLLATE"
    return is_collate and len(operand.children) == 3 and operand.children[2].string_value == "und:ci"


def _inlined(with_clause: Node) -> bool:
    """The evaluator cannot use a routine's arguments within its WITH clauses, so those become subqueries."""
    owners = {ancestor.kind for ancestor in with_clause.ancestors()}
    in_routine = owners & {"CreateFunctionStatement", "CreateTableFunctionStatement"}
    return (
        bool(in_routine)
        and not with_clause.recursive
        and with_clause.parent is not None
        and with_clause.parent.kind == "Query"
    )


def _with_name(path: Node) -> Pieces | None:
    owner = path.parent
    entry = with_entry(path) if owner and owner.kind == "TablePathExpression" else None
    if not (owner and entry and entry.parent and _inlined(entry.parent)):
        return None
    return ["(", entry.query, ")", "" if owner.alias else f" AS {path.text}"]


def _whole_sample(_: Node) -> Pieces:
    """BigQuery samples blocks, and a small table is one block."""
    return [""]


def _time_travel(_: Node) -> Pieces:
    raise Unsupported("FOR SYSTEM_TIME AS OF needs a table's history")


_BY_KIND: dict[str, Callable[[Node], Pieces | None]] = {
    "BinaryExpression": _collated_comparison,
    "InExpression": _collated_comparison,
    "WithClause": lambda clause: [""] if _inlined(clause) else None,
    "PathExpression": _with_name,
    "SampleClause": _whole_sample,
    "ForSystemTime": _time_travel,
}
# By function: the types of its argument and its result. Bytes reach Python in base64.
_IN_PYTHON: dict[str, tuple[str, str, Callable[[str], object]]] = {
    "TO_BASE32": ("BYTES", "STRING", lambda encoded: b32encode(b64decode(encoded)).decode()),
    "FROM_BASE32": ("STRING", "BYTES", _from_base32),
}
