"""Joins on which NULL matches NULL. The evaluator hashes plain equalities, and else compares every pair of rows."""

from dagtest.sql.googlesql import SyntaxNode
from dagtest.sql.googlesql.edits import Pieces, fill

# Equal values have equal keys, whatever their types: numbers are read as floats, a midnight loses its time, and
# intervals, structs and NULL share the empty key. The original condition then has the last word.
_KEY = r"""COALESCE(
  CAST(SAFE_CAST(JSON_VALUE(TO_JSON_STRING({value})) AS FLOAT64) + 0 AS STRING),
  REGEXP_REPLACE(JSON_VALUE(TO_JSON_STRING({value})), r'T00:00:00$|^P[-\d.YMDTHS]+$', ''),
  '')"""


def hashed_match(condition: SyntaxNode) -> Pieces | None:
    equality = _null_safe_equality(condition)
    if not equality or not _decides_join(condition):
        return None
    if equality.lhs.kind != "PathExpression" or equality.rhs.kind != "PathExpression":
        return None
    left, right = fill(_KEY, value=equality.lhs), fill(_KEY, value=equality.rhs)
    return fill("({left} = {right} AND ({condition}))", left=left, right=right, condition=condition)


def _null_safe_equality(condition: SyntaxNode) -> SyntaxNode | None:
    """The comparison in `a IS NOT DISTINCT FROM b` or in `a = b OR (a IS NULL AND b IS NULL)`."""
    if condition.op == "DISTINCT" and condition.is_not:
        return condition
    if condition.kind != "OrExpr" or len(condition.children) != 2:
        return None
    equality, both_null = sorted(condition.children, key=lambda part: part.kind == "AndExpr")
    if equality.op != "EQ" or both_null.kind != "AndExpr":
        return None
    tested = {test.lhs.text for test in both_null.children if _is_null_test(test)}
    return equality if tested >= {equality.lhs.text, equality.rhs.text} else None


def _is_null_test(test: SyntaxNode) -> bool:
    return test.op == "IS" and not test.is_not and test.rhs.kind == "NullLiteral"


def _decides_join(condition: SyntaxNode) -> bool:
    owner = next(outer for outer in condition.ancestors() if outer.kind != "AndExpr")
    return owner.kind in ("OnClause", "MergeStatement")
