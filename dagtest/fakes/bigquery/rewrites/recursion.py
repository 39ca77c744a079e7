"""BigQuery's limit on the iterations of a recursive WITH query. The evaluator has none."""

from dagtest.sql.googlesql import SyntaxNode
from dagtest.sql.googlesql.edits import Pieces, fill, joined
from dagtest.sql.googlesql.names import aliases, self_references

MAX_ITERATIONS = 500

_MESSAGE = f"A recursive CTE has reached the maximum number of iterations: {MAX_ITERATIONS}"
_COUNTED = f"""(WITH RECURSIVE {{name}} AS (
    SELECT *, 0 AS _iteration FROM ({{base}})
    UNION ALL
    SELECT {{columns}}, IF(_iteration < {MAX_ITERATIONS}, _iteration + 1, ERROR('{_MESSAGE}')) {{clauses}}
  ) SELECT * EXCEPT (_iteration) FROM {{name}})"""


def count_iterations(query: SyntaxNode) -> Pieces | None:
    """Only the usual form is counted: a base term, and a plain SELECT that has the query itself in its FROM."""
    entry, union = query.parent, query.query_expr
    if not entry or entry.kind != "AliasedQuery" or len(query.children) > 1 or len(union.inputs or ()) != 2:
        return None
    base, step = union.inputs
    step = step.query_expr if step.kind == "Query" and len(step.children) == 1 else step
    references = self_references(entry)
    if len(references) != 1 or not _can_carry_count(step, references[0]):
        return None
    columns, *clauses = step.children
    return fill(
        _COUNTED, name=entry.alias, base=base, columns=joined(", ", columns.children), clauses=joined(" ", clauses)
    )


def _can_carry_count(step: SyntaxNode, reference: SyntaxNode) -> bool:
    """The count is one more column, which a star or a whole row would pass on."""
    table = next(reference.ancestors())
    if step is not next(outer for outer in table.ancestors() if outer.kind in ("Select", "Query")):
        return False
    if step.distinct or step.select_as or any(step.select_list.walk("Star", "StarWithModifiers")):
        return False
    return aliases(table).isdisjoint(path.dotted.lower() for path in step.select_list.walk("PathExpression"))
