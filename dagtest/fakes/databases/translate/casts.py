"""CAST, CONVERT and COLLATE."""

from dataclasses import replace
from decimal import ROUND_DOWN

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import REDSHIFT
from dagtest.fakes.databases.translate.coercion import cast, typed
from dagtest.fakes.databases.translate.scope import QueryScope, translate, translates
from dagtest.fakes.databases.translate.terms import StatementContext, Term, column, constant
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.collation import DUCKDB_COLLATION, can_hold, check_charset, collated
from dagtest.fakes.databases.values.show import rounded
from dagtest.fakes.databases.values.typenames import type_named

_MYSQL_TARGETS = (
    "binary", "char", "character", "nchar", "date", "datetime", "time", "year", "decimal", "dec", "double", "float",
    "real", "signed", "unsigned", "json",
)  # fmt: skip


def declared_type(spelling: str, context: StatementContext) -> t.SqlType:
    name = spelling.rpartition(".")[2].strip('"').lower()
    if labels := context.session.store.state.enums.get(name):
        return t.SqlType("text", name, labels=labels)
    return type_named(spelling, context.flavour)


@translates(exp.Cast, parts="this to")
def explicit_cast(node: exp.Cast, scope: QueryScope) -> Term:
    context, term = scope.context, translate(node.this, scope)
    spelling = node.to.meta.get("text") or node.to.sql(context.flavour.value)
    if context.mysql:
        return _mysql_cast(term, node.to, spelling, context)
    if spelling.lower() in ("regclass", "regtype"):
        lookup = "to_" if isinstance(node.parent, exp.Select | exp.Alias) else "::"
        return translate(exp.Anonymous(this=lookup + spelling, expressions=[node.this.copy()]), scope)
    if term.type == t.REGCLASS and spelling.lower() in ("text", "varchar"):
        return translate(exp.Anonymous(this="regclass::text", expressions=[node.this.copy()]), scope)
    target = declared_type(spelling, context)
    loses_digits = term.kind == "decimal" and target.kind in ("int", "decimal")
    if context.flavour is REDSHIFT and loses_digits and not term.constant:
        # With enable_numeric_rounding off, which is the default, a cast truncates.
        digits = constant(min(target.stored, term.type.stored), t.INT)
        term = context.call(rounded, [term, digits, constant(ROUND_DOWN, t.TEXT)], term.type)
    return cast(term, target, context)


def _mysql_cast(term: Term, to: exp.Expr, spelling: str, context: StatementContext) -> Term:
    charset = to.text("kind") if to.this == exp.DType.CHARACTER_SET else ""
    if charset.lower() == "binary":
        return cast(term, t.BYTES, context)
    if charset and "text" not in to.meta:
        spelling = "char"
    if spelling.lower().replace("(", " ").split()[0] not in _MYSQL_TARGETS:
        raise Fault.SYNTAX(f"MySQL cannot cast to {spelling}; use SIGNED, DECIMAL, CHAR, DATE or DATETIME")
    target = type_named(spelling, context.flavour)
    if target.kind != "text":
        return cast(term, target, context)
    text = replace(t.TEXT, size=target.size)
    text = collated(text, charset) if charset else text
    term = cast(term, text, context)
    if charset:
        check_charset(text)
        term = context.call(_held_by, [term], text, text)
    return _recollated(term, text)


def _held_by(type_: t.SqlType, text: str) -> str:
    return "".join(letter if can_hold(type_, letter) else "?" for letter in text)


def _recollated(term: Term, type_: t.SqlType) -> Term:
    """DuckDB keeps an operand's collation through a cast, unless it is given another."""
    if type_.binary or "COLLATE" not in term.sql:
        return replace(column(term.sql, type_), value=term.value)
    return Term(f"({term.sql} COLLATE {DUCKDB_COLLATION})", type_, term.value)


@translates(exp.Collate)
def collate(node: exp.Collate, scope: QueryScope) -> Term:
    name, term = node.expression.name.lower(), typed(translate(node.this, scope), scope.context)
    if scope.context.mysql:
        return _recollated(term, collated(replace(term.type, binary=False), name))
    if name not in ("c", "posix"):
        raise UnsupportedError(f"the collation {name}")
    return column(term.sql, replace(term.type, binary=True))
