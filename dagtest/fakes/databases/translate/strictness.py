"""What Postgres refuses although DuckDB could answer it. Each check passes in the other dialects."""

import re
from collections.abc import Sequence

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import POSTGRES, REDSHIFT
from dagtest.fakes.databases.translate.coercion import common_type
from dagtest.fakes.databases.translate.terms import StatementContext, Term
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.collation import ignores_trailing_spaces

_BARE_UNIT = re.compile(r"(?<!\bAS)(?<!\s)\s+(year|month|day|hour|minute|second)$", re.IGNORECASE)


def _knows_types(context: StatementContext) -> bool:
    return context.flavour is POSTGRES and not context.saw_guessed_types


def is_too_wide(term: Term, context: StatementContext) -> bool:
    """Most functions and operators take an integer, and a bigint is never narrowed to one."""
    return _knows_types(context) and term.type == t.BIGINT


def check_json_kind(name: str, term: Term, context: StatementContext) -> None:
    """Neither of json and jsonb becomes the other. The operators that are not arrows take only jsonb."""
    wanted = "json" if name.startswith("json_") else "jsonb"
    if _knows_types(context) and term.kind == "json" and term.type.name != wanted and not name.startswith(("-", "#")):
        raise Fault.NO_FUNCTION(f"{name}({term.type.name})")


def check_equality(terms: Sequence[Term], context: StatementContext) -> None:
    """For DISTINCT, GROUP BY, PARTITION BY and UNION. DuckDB tells 'a' from 'a ' there, which some servers do not."""
    if any(context.flavour is REDSHIFT or ignores_trailing_spaces(one.type) for one in terms if one.kind == "text"):
        rows = (row for table in context.reads.values() for row in table.rows.values())
        texts = {value.lower() if context.mysql else value for row in rows for value in row if isinstance(value, str)}
        if len({text.rstrip(" ") for text in texts}) < len(texts):
            raise UnsupportedError("grouping text where some values differ only in trailing spaces")
    if _knows_types(context) and any(term.type == t.JSON for term in terms):
        raise Fault.NO_OPERATOR("json = json; use jsonb")


def check_full_join(condition: exp.Expr, context: StatementContext) -> None:
    condition = condition.unnest()
    parts = condition.flatten() if isinstance(condition, exp.And) else [condition]
    if context.flavour is POSTGRES and condition.find(exp.Column) and not any(map(_may_be_equality, parts)):
        raise Fault.UNSUPPORTED("FULL JOIN is only supported with merge-joinable or hash-joinable join conditions")


def _may_be_equality(condition: exp.Expr) -> bool:
    """The planner finds one in many forms, even inside an OR whose sides repeat it."""
    if isinstance(condition, exp.Or):
        return all(isinstance(side, exp.And) for side in condition.flatten())
    return not isinstance(condition, exp.NullSafeEQ | exp.NEQ | exp.LT | exp.LTE | exp.GT | exp.GTE | exp.Between)


def check_recursion(first: t.SqlType, later: t.SqlType, context: StatementContext) -> None:
    """A column of a recursive query keeps the type of its first term, with any length."""
    if not _knows_types(context) or later.kind in t.UNTYPED:
        return
    overall = common_type([first, later], context) or later
    if overall.kind != first.kind or (first.kind == "int" and overall != first):
        raise Fault.MISMATCH(f"a recursive query has type {first} in its first term but type {overall} overall")
    if first.kind in ("text", "decimal") and first.size and later != first:
        raise UnsupportedError(f"a recursive column of type {first}, which Postgres may refuse; cast it")


def check_alias(item: exp.Alias, context: StatementContext) -> None:
    if context.flavour is POSTGRES and (word := _BARE_UNIT.search(item.meta.get("text", ""))):
        raise Fault.SYNTAX(f"write AS before the name {word[1]}")
