"""Parentheses, CASE expressions and the order of a query's clauses."""

from itertools import pairwise

from dagtest.sql.fault import SqlMistake
from dagtest.sql.text.lexer import Token
from dagtest.sql.text.statements import Statement

_CLAUSE_RANKS = {"FROM": 1, "WHERE": 2, "GROUP": 3, "HAVING": 4, "ORDER": 5, "LIMIT": 6}
_NEW_QUERY = frozenset({"SELECT", "UNION", "EXCEPT", "INTERSECT", "MINUS", "CONFLICT", "UPDATE", "DELETE", "|>"})
_BEFORE_NO_CLAUSE = frozenset({"WITHIN", "AS", "FOR", "DISTINCT", "EXCLUDE"})


def find_unbalanced(statement: Statement) -> SqlMistake | None:
    opened: list[Token] = []
    for token in statement.tokens:
        if token.key == "(":
            opened.append(token)
        elif token.key == ")" and not opened:
            return SqlMistake(
                "syntax", token.start, "syntax error: this ) closes no parenthesis", "remove it, or add its ("
            )
        elif token.key == ")":
            opened.pop()
    return (
        SqlMistake("syntax", opened[-1].start, "syntax error: this ( is never closed", "add its )") if opened else None
    )


def find_misplaced_clause(statement: Statement) -> SqlMistake | None:
    """sqlglot takes a query's clauses in any order."""
    latest: list[str | None] = [None]
    previous = ""
    for token in statement.tokens:
        key = token.key
        if key == "(":
            latest.append(None)
        elif key == ")":
            latest.pop()
        elif key in _NEW_QUERY:
            latest[-1] = "FROM" if key in ("SELECT", "DELETE") else None
        elif key in _CLAUSE_RANKS and (before := latest[-1]) and previous not in _BEFORE_NO_CLAUSE:
            if _CLAUSE_RANKS[key] < _CLAUSE_RANKS[before] or key == before != "FROM":
                advice = "join the two" if key == before else "the order is WHERE, GROUP BY, HAVING, ORDER BY, LIMIT"
                return SqlMistake("syntax", token.start, f"syntax error: {key} cannot come after {before}", advice)
            latest[-1] = key
        previous = key
    return None


def find_unended_case(statement: Statement) -> SqlMistake | None:
    if " WHEN " not in statement.outline:
        return None
    opened: list[Token] = []
    for before, token in pairwise(statement.tokens):
        if token.key == "CASE" and before.key != "AS":
            opened.append(token)
        elif token.key == "END" and opened:
            opened.pop()
    return SqlMistake("syntax", opened[-1].start, "syntax error: this CASE has no END", "add END") if opened else None
