"""Literals, columns, variables, casts and CASE."""

from dataclasses import replace
from decimal import ROUND_DOWN, Decimal

from sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, REDSHIFT
from dagtest.fakes.databases.translate.coercion import as_condition, cast, comparable, typed, unify
from dagtest.fakes.databases.translate.scope import Scope, allow_only, translate, translate_all, translates, unsupported
from dagtest.fakes.databases.translate.terms import Context, Term, column, constant
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.show import rounded
from dagtest.fakes.databases.values.typenames import type_named


def number(text: str, context: Context) -> Term:
    if context.mysql and "e" in text.lower():
        return constant(float(text), t.DOUBLE)
    value = Decimal(text)
    scale = max(-int(value.as_tuple().exponent), 0)
    if scale > t.MAX_SCALE or value.adjusted() + scale >= t.MAX_DIGITS:
        raise UnsupportedError(f"numbers with as many digits as {text[:60]}")
    if text.lstrip("-").isdigit() and -(2**63) <= value < 2**63:
        return constant(int(text), t.INT if -(2**31) <= value < 2**31 and not context.mysql else t.BIGINT)
    precision = max(value.adjusted(), 0) + 1 + scale if context.flavour is REDSHIFT else None
    return constant(value, replace(t.decimal(scale), size=precision))


def string(text: str, context: Context) -> Term:
    if context.mysql and not text.isascii() and any("\udc80" <= letter <= "\udcff" for letter in text):
        return constant(text.encode(errors="surrogateescape"), t.BYTES)
    return constant(text, t.TEXT if context.mysql else t.UNKNOWN)


@translates(exp.Literal)
def literal(node: exp.Literal, scope: Scope) -> Term:
    return (string if node.is_string else number)(node.this, scope.context)


@translates(exp.National, exp.RawString, exp.ByteString)
def quoted_otherwise(node: exp.Expr, scope: Scope) -> Term:
    return string(node.name, scope.context)


@translates(exp.Concat)
def adjacent_strings(node: exp.Concat, scope: Scope) -> Term:
    if not all(part.is_string for part in node.expressions):
        raise unsupported(node, scope)
    return string("".join(part.name for part in node.expressions), scope.context)


@translates(exp.HexString)
def hexadecimal(node: exp.HexString, scope: Scope) -> Term:
    if not scope.context.mysql or isinstance(node.parent, exp.Binary):
        raise unsupported(node, scope)
    return constant(bytes.fromhex(node.name.zfill(len(node.name) + len(node.name) % 2)), t.BYTES)


@translates(exp.BitString)
def bits(node: exp.BitString, scope: Scope) -> Term:
    if not scope.context.mysql or isinstance(node.parent, exp.Select | exp.Alias):
        raise unsupported(node, scope)
    return constant(int(node.name, 2), t.BIGINT)


@translates(exp.Introducer)
def character_set_introducer(node: exp.Introducer, scope: Scope) -> Term:
    binary = node.name.lower() == "_binary"
    return cast(translate(node.expression, scope), t.BYTES if binary else t.TEXT, scope.context)


@translates(exp.Null)
def null(node: exp.Null, scope: Scope) -> Term:
    return constant(None, t.NULL)


@translates(exp.Boolean)
def boolean(node: exp.Boolean, scope: Scope) -> Term:
    return constant(node.this, t.BOOL)


@translates(exp.Paren)
def parentheses(node: exp.Paren, scope: Scope) -> Term:
    return translate(node.this, scope)


@translates(exp.Column)
def column_reference(node: exp.Column, scope: Scope) -> Term:
    if not isinstance(node.this, exp.Identifier):
        raise unsupported(node, scope)
    if node.db and not any(level.of_source(scope.name(node.args["table"])) for level in scope.chain()):
        raise UnsupportedError(f"the path {node.sql()}")
    keywords = ("utc_timestamp", "utc_date", "utc_time") if scope.context.mysql else ("user",)
    if not node.table and not node.this.quoted and node.name.lower() in keywords:
        return translate(exp.Anonymous(this=node.name), scope)
    return scope.lookup(scope.name(node.this), scope.name(node.args["table"]) if node.table else None)


@translates(exp.Parameter)
def parameter_or_user_variable(node: exp.Parameter, scope: Scope) -> Term:
    context = scope.context
    if context.mysql:
        return constant(*context.session.variables.get(node.name.lower(), (None, t.NULL)))
    if not node.name.isdigit():
        raise unsupported(node, scope)
    if not 0 < int(node.name) <= len(context.parameters):
        raise Fault.SYNTAX(f"there is no parameter ${node.name}")
    return context.parameters[int(node.name) - 1]


@translates(exp.PropertyEQ)
def variable_assignment(node: exp.PropertyEQ, scope: Scope) -> Term:
    """With rows, the result depends on an order of evaluation that MySQL leaves undefined."""
    if not isinstance(node.this, exp.Parameter) or scope.parent or scope.entries:
        raise UnsupportedError("assigning a user variable for each row")
    term = translate(node.expression, scope)
    return constant(*scope.context.session.assign(node.this.name, scope.context.value(term), term.type))


@translates(exp.SessionParameter)
def system_variable(node: exp.SessionParameter, scope: Scope) -> Term:
    value = scope.context.session.settings.get(node.name.lower())
    if value is None:
        raise UnsupportedError(f"the variable @@{node.name}")
    return constant(value, t.BIGINT if isinstance(value, int) else t.TEXT)


def declared_type(spelling: str, context: Context) -> t.SqlType:
    name = spelling.rpartition(".")[2].strip('"').lower()
    if labels := context.session.store.state.enums.get(name):
        return t.SqlType("text", name, labels=labels)
    return type_named(spelling, context.flavour)


@translates(exp.Cast)
def explicit_cast(node: exp.Cast, scope: Scope) -> Term:
    allow_only(node, "this", "to")
    context, term = scope.context, translate(node.this, scope)
    spelling = node.to.meta.get("text") or node.to.sql(context.flavour.value)
    if node.to.this == exp.DType.CHARACTER_SET or (context.mysql and spelling.lower() == "char"):
        return cast(term, t.TEXT, context)
    if spelling.lower() in ("regclass", "regtype"):
        lookup = "to_" if isinstance(node.parent, exp.Select | exp.Alias) else "::"
        return translate(exp.Anonymous(this=lookup + spelling, expressions=[node.this.copy()]), scope)
    if term.type == t.REGCLASS and spelling.lower() in ("text", "varchar"):
        return translate(exp.Anonymous(this="regclass::text", expressions=[node.this.copy()]), scope)
    target = declared_type(spelling, context)
    if context.flavour is MYSQL and target.kind == "text":
        target = replace(t.TEXT, size=target.size)
    if (
        context.flavour is REDSHIFT
        and term.kind == "decimal"
        and target.kind in ("int", "decimal")
        and not term.constant
    ):
        # With enable_numeric_rounding off, which is the default, a cast truncates.
        term = context.call(_truncated, [term], term.type, min(target.stored, term.type.stored))
    return cast(term, target, context)


def _truncated(digits: int, value: Decimal) -> Decimal:
    return rounded(value, digits, ROUND_DOWN)


@translates(exp.Collate)
def collate(node: exp.Collate, scope: Scope) -> Term:
    name = node.expression.name.lower()
    if not name.endswith(("_bin", "_ci")) and name not in ("c", "posix"):
        raise UnsupportedError(f"the collation {name}")
    term = typed(translate(node.this, scope), scope.context)
    if name.endswith("_ci") and term.type.binary:
        raise UnsupportedError("a case-insensitive collation on a case-sensitive column")
    return term if name.endswith("_ci") else column(term.sql, replace(term.type, binary=True))


@translates(exp.Case)
def case(node: exp.Case, scope: Scope) -> Term:
    context, branches = scope.context, node.args["ifs"]
    tests = translate_all([branch.this for branch in branches], scope)
    if node.this:
        subject = translate(node.this, scope)
        pairs = (comparable([subject, test], "=", context) for test in tests)
        tests = [Term(f"({left.sql} = {right.sql})", t.BOOL) for left, right in pairs]
    results = [branch.args["true"] for branch in branches] + [node.args.get("default") or exp.Null()]
    return choice(tests, translate_all(results, scope), context)


@translates(exp.If)
def mysql_if(node: exp.If, scope: Scope) -> Term:
    if not scope.context.mysql or node.args.get("false") is None:
        raise unsupported(node, scope)
    test, *results = translate_all([node.this, node.args["true"], node.args["false"]], scope)
    return choice([test], results, scope.context)


def choice(tests: list[Term], results: list[Term], context: Context) -> Term:
    """The last result is taken when no test holds."""
    *chosen, otherwise = unify(results, "CASE", context)
    pairs = zip(tests, chosen, strict=True)
    whens = " ".join(f"WHEN {as_condition(test, context).sql} THEN {result.sql}" for test, result in pairs)
    return column(f"(CASE {whens} ELSE {otherwise.sql} END)", otherwise.type)


@translates(exp.Array)
def array(node: exp.Array, scope: Scope) -> Term:
    if scope.context.flavour is REDSHIFT or scope.context.mysql:
        raise unsupported(node, scope)
    if not node.expressions:
        return constant("{}", t.UNKNOWN)
    items = unify(translate_all(node.expressions, scope), "ARRAY", scope.context)
    if all(item.constant for item in items):
        return constant([item.value for item in items], t.array(items[0].type))
    return Term(f"[{', '.join(item.sql for item in items)}]", t.array(items[0].type))


@translates(exp.Bracket)
def subscript(node: exp.Bracket, scope: Scope) -> Term:
    items, *indexes = translate_all([node.this, *node.expressions], scope)
    if items.kind != "array" or [index.kind for index in indexes] != ["int"]:
        raise unsupported(node, scope)
    return Term(f"list_extract({items.sql}, greatest({indexes[0].sql}, 0))", items.type.item)
