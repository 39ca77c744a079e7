"""What BigQuery computes and the reference evaluator does not, in terms of what it does."""

from collections.abc import Callable
from functools import partial

from dagtest.fakes.bigquery.rewrites import approximate, formats, joins, recursion, text, with_clauses
from dagtest.fakes.bigquery.rewrites.callbacks import Callbacks
from dagtest.sql.googlesql import SyntaxNode, Unsupported
from dagtest.sql.googlesql.edits import Pieces, Rewrite, first_of
from dagtest.sql.googlesql.names import SAFE_PREFIX

USER = "dagtest@example.com"


def rewriter(callbacks: Callbacks) -> Rewrite:
    by_function: dict[str, Callable[[SyntaxNode, str], Pieces | None]] = {
        **dict.fromkeys(approximate.TEMPLATES, approximate.exact),
        **dict.fromkeys(formats.FUNCTIONS, formats.portable_format),
        **dict.fromkeys(("NORMALIZE", "NORMALIZE_AND_CASEFOLD"), partial(text.normalize, callbacks)),
        **dict.fromkeys(("TO_BASE32", "FROM_BASE32"), partial(text.base32, callbacks)),
        **dict.fromkeys(("NET.REG_DOMAIN", "NET.PUBLIC_SUFFIX"), _needs_suffix_list),
        "SESSION_USER": lambda call, _: None if call.arguments else [f"'{USER}'"],
    }

    def rewrite(node: SyntaxNode) -> Pieces | None:
        if node.kind == "FunctionCall":
            name = SAFE_PREFIX.sub("", node.function.dotted).upper()
            return by_function[name](node, name) if name in by_function else None
        return first_of(_BY_KIND.get(node.kind, ()), node)

    return rewrite


def _needs_suffix_list(_: SyntaxNode, name: str) -> Pieces:
    """The module has no list of public suffixes, and crashes for want of it."""
    raise Unsupported(f"the function {name}")


def _whole_sample(_: SyntaxNode) -> Pieces:
    """BigQuery samples blocks, and a small table is one block."""
    return [""]


def _privacy(clause: SyntaxNode) -> Pieces:
    raise Unsupported(f"SELECT WITH {clause.identifier.dotted.upper()}")


def _time_travel(_: SyntaxNode) -> Pieces:
    raise Unsupported("FOR SYSTEM_TIME AS OF needs a table's history")


_BY_KIND: dict[str, tuple[Rewrite, ...]] = {
    "BinaryExpression": (text.collated_comparison, joins.hashed_match),
    "OrExpr": (joins.hashed_match,),
    "InExpression": (text.collated_comparison,),
    "Query": (recursion.count_iterations,),
    "SelectWith": (_privacy,),
    "WithClause": (with_clauses.drop_clause,),
    "PathExpression": (with_clauses.inline_name,),
    "SampleClause": (_whole_sample,),
    "ForSystemTime": (_time_travel,),
}
