"""Approximate aggregates as exact ones, which agree with BigQuery on data of a test's size."""

from dagtest.fakes.bigquery.rewrites.callbacks import UNSUPPORTED
from dagtest.sql.googlesql import SyntaxNode, Unsupported
from dagtest.sql.googlesql.edits import Pieces, fill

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
TEMPLATES: dict[str, tuple[tuple[int, ...], str]] = {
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
_PASS_SKETCHES_ON = ("IF", "IFNULL", "COALESCE", *TEMPLATES)


def exact(call: SyntaxNode, name: str) -> Pieces | None:
    (counts, template), arguments = TEMPLATES[name], call.arguments or []
    if len(arguments) not in counts or call.having_modifier or call.where_expr:
        return None
    if name in _MAKE_SKETCHES and call.parent and _reads_bytes(call.parent):
        raise Unsupported("the bytes of a sketch are not those that BigQuery would give")
    return fill(
        template,
        **dict(zip("abc", arguments, strict=False)),
        distinct="DISTINCT" if call.distinct else "",
        nulls="" if call.null_handling_modifier == "RESPECT_NULLS" else "IGNORE NULLS",
    )


def _reads_bytes(node: SyntaxNode) -> bool:
    if node.kind == "FunctionCall":
        return node.function.dotted.upper() not in _PASS_SKETCHES_ON
    return node.kind == "CastExpression"
