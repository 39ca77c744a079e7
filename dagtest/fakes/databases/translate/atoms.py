"""Literals, columns, variables and CASE."""

from dataclasses import replace
from decimal import Decimal

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, REDSHIFT
from dagtest.fakes.databases.parsing import refuse_reserved
from dagtest.fakes.databases.translate.coercion import as_condition, cast, unify
from dagtest.fakes.databases.translate.comparing import compare
from dagtest.fakes.databases.translate.scope import QueryScope, translate, translate_all, translates, unsupported
from dagtest.fakes.databases.translate.terms import VARIES, StatementContext, Term, column, constant, truth
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.fitting import has_raw_bytes, integer_range

_BARE_CALLS = {
    MYSQL: ("utc_timestamp", "utc_date", "utc_time", "localtime", "localtimestamp"),
    POSTGRES: ("user",),
    REDSHIFT: ("user", "current_aws_account", "current_namespace"),
}


def number(text: str, context: StatementContext) -> Term:
    if context.mysql and "e" in text.lower():
        return constant(float(text), t.DOUBLE)
    value = Decimal(text)
    scale = max(-int(value.as_tuple().exponent), 0)
    if scale > t.MAX_SCALE or value.adjusted() + scale >= t.MAX_DIGITS:
        raise UnsupportedError(f"numbers with as many digits as {text[:60]}")
    if text.lstrip("-").isdigit():
        for type_ in (t.BIGINT, t.UNSIGNED) if context.mysql else (t.INT, t.BIGINT):
            if int(value) in integer_range(type_):
                return constant(int(value), type_)
    precision = max(value.adjusted(), 0) + 1 + scale if context.flavour is REDSHIFT else None
    return constant(value, replace(t.decimal(scale), size=precision))


def string(text: str, context: StatementContext) -> Term:
    if context.mysql and has_raw_bytes(text):
        return constant(text.encode(errors="surrogateescape"), t.BYTES)
    return constant(text, t.TEXT if context.mysql else t.UNKNOWN)


@translates(exp.Literal, parts="this is_string")
def literal(node: exp.Literal, scope: QueryScope) -> Term:
    return string(node.this, scope.context) if node.is_string else number(node.this, scope.context)


@translates(exp.National, exp.RawString, exp.ByteString, parts="this is_bytes")
def quoted_otherwise(node: exp.Expr, scope: QueryScope) -> Term:
    return string(node.name, scope.context)


@translates(exp.Concat, parts="expressions coalesce")
def adjacent_strings(node: exp.Concat, scope: QueryScope) -> Term:
    if not all(part.is_string for part in node.expressions):
        raise unsupported(node, scope)
    return string("".join(part.name for part in node.expressions), scope.context)


@translates(exp.HexString, parts=None)
def hexadecimal(node: exp.HexString, scope: QueryScope) -> Term:
    """It is a binary string or a number, as its surroundings want. Only the first is known here."""
    stands_alone = node.parent is None or isinstance(node.parent, exp.Select | exp.Alias | exp.Introducer)
    digested = isinstance(node.parent, exp.Anonymous) and node.parent.name.lower() in ("hex", "length", "md5")
    if not scope.context.mysql or not (stands_alone or digested):
        raise unsupported(node, scope)
    return constant(bytes.fromhex(node.name.zfill(len(node.name) + len(node.name) % 2)), t.BYTES)


@translates(exp.BitString)
def bits(node: exp.BitString, scope: QueryScope) -> Term:
    if not scope.context.mysql or isinstance(node.parent, exp.Select | exp.Alias | exp.Func):
        raise unsupported(node, scope)
    return constant(int(node.name, 2), t.BIGINT)


@translates(exp.Introducer)
def character_set_introducer(node: exp.Introducer, scope: QueryScope) -> Term:
    charset, term = node.name.lower(), translate(node.expression, scope)
    if charset == "_binary":
        return cast(term, t.BYTES, scope.context)
    if not (charset.startswith("_utf8") or (charset in ("_latin1", "_ascii") and term.value.isascii())):
        raise unsupported(node, scope)
    return cast(term, t.TEXT, scope.context)


@translates(exp.Null)
def null(node: exp.Null, scope: QueryScope) -> Term:
    return constant(None, t.NULL)


@translates(exp.Boolean)
def boolean(node: exp.Boolean, scope: QueryScope) -> Term:
    return constant(node.this, t.BOOL)


@translates(exp.Paren)
def parentheses(node: exp.Paren, scope: QueryScope) -> Term:
    return translate(node.this, scope)


@translates(exp.Column, parts="this table db catalog")
def column_reference(node: exp.Column, scope: QueryScope) -> Term:
    if not isinstance(node.this, exp.Identifier):
        raise unsupported(node, scope)
    if node.db and not scope.has_source(scope.name(node.args["table"])):
        raise UnsupportedError(f"the path {node.sql()}")
    if not (node.table or node.this.quoted):
        if node.name.lower() in _BARE_CALLS[scope.context.flavour]:
            return translate(exp.Anonymous(this=node.name), scope)
        refuse_reserved(node.name, scope.context.flavour)
    return scope.lookup(scope.name(node.this), scope.name(node.args["table"]) if node.table else None)


@translates(exp.Parameter)
def parameter_or_user_variable(node: exp.Parameter, scope: QueryScope) -> Term:
    context = scope.context
    if entry := scope.find(f"@{node.name}"):  # A field of LOAD DATA.
        return entry.term
    if context.mysql:
        value, type_ = context.session.variables.get(node.name.lower(), (None, t.NULL))
        if value is VARIES:
            raise UnsupportedError(f"reading @{node.name} after it has counted rows")
        return constant(value, type_)
    if not node.name.isdigit():
        raise unsupported(node, scope)
    if not 0 < int(node.name) <= len(context.parameters):
        raise Fault.SYNTAX(f"there is no parameter ${node.name}")
    return context.parameters[int(node.name) - 1]


@translates(exp.PropertyEQ)
def variable_assignment(node: exp.PropertyEQ, scope: QueryScope) -> Term:
    """With rows, the result depends on an order of evaluation that MySQL leaves undefined. Only counting is plain."""
    session, select, value = scope.context.session, node.parent_select, node.expression
    if isinstance(node.this, exp.Parameter) and not any(level.entries for level in scope.chain()):
        term = translate(value, scope)
        return constant(*session.assign(node.this.name, scope.context.value(term), term.type))
    order = select and select.args.get("order")
    sorts_as_it_reads = not order or (
        all(
            isinstance(key.this, exp.Column) and scope.find(key.name, key.this.table or None)
            for key in order.expressions
        )
        and len({entry.source for entry in scope.entries if ":=" not in entry.name}) == 1
    )
    counts = isinstance(value, exp.Add) and value.this == node.this and value.expression.name == "1"
    if not (select and counts and sorts_as_it_reads and scope.allows_windows) or select.find(exp.Group, exp.Distinct):
        raise UnsupportedError("assigning a user variable for each row, other than to count them")
    position = exp.Window(this=exp.Anonymous(this="row_number"), order=order and order.copy())
    term = translate(exp.Add(this=node.this.copy(), expression=position), scope)
    session.variables[node.this.name.lower()] = VARIES, term.type
    return term


@translates(exp.JSONArrayContains)
def member_of(node: exp.JSONArrayContains, scope: QueryScope) -> Term:
    wanted = exp.Anonymous(this="json_array", expressions=[node.this.copy()])
    found = exp.Anonymous(this="json_contains", expressions=[node.expression.copy(), wanted])
    return translate(exp.If(this=node.this.copy().is_(exp.Null()), true=exp.Null(), false=found), scope)


@translates(exp.SessionParameter, parts="this kind")
def system_variable(node: exp.SessionParameter, scope: QueryScope) -> Term:
    value = scope.context.session.settings.get(node.name.lower())
    if value is None:
        raise UnsupportedError(f"the variable @@{node.name}")
    return constant(value, t.BIGINT if isinstance(value, int) else t.TEXT)


@translates(exp.Case, parts="this ifs default")
def case(node: exp.Case, scope: QueryScope) -> Term:
    context, branches = scope.context, node.args["ifs"]
    tests = translate_all([branch.this for branch in branches], scope)
    if node.this:
        subject = translate(node.this, scope)
        tests = [truth(compare([subject], "=", [test], context)) for test in tests]
    results = [branch.args["true"] for branch in branches] + [node.args.get("default") or exp.Null()]
    return choice(tests, translate_all(results, scope), context)


@translates(exp.If, parts="this true false")
def mysql_if(node: exp.If, scope: QueryScope) -> Term:
    if not scope.context.mysql or node.args.get("false") is None:
        raise unsupported(node, scope)
    test, *results = translate_all([node.this, node.args["true"], node.args["false"]], scope)
    return choice([test], results, scope.context)


def choice(tests: list[Term], results: list[Term], context: StatementContext) -> Term:
    """The last result is taken when no test holds."""
    *chosen, otherwise = unify(results, "CASE", context)
    pairs = zip(tests, chosen, strict=True)
    whens = " ".join(f"WHEN {as_condition(test, context).sql} THEN {result.sql}" for test, result in pairs)
    return column(f"(CASE {whens} ELSE {otherwise.sql} END)", otherwise.type)


@translates(exp.Array, parts="expressions value_constructor")
def array(node: exp.Array, scope: QueryScope) -> Term:
    if scope.context.flavour is not POSTGRES:
        raise unsupported(node, scope)
    if not node.expressions:
        return constant("{}", t.UNKNOWN)
    items = unify(translate_all(node.expressions, scope), "ARRAY", scope.context)
    if all(item.constant for item in items):
        return constant([item.value for item in items], t.array(items[0].type))
    return Term(f"[{', '.join(item.sql for item in items)}]", t.array(items[0].type))


@translates(exp.Bracket, parts="this expressions source_offset")
def subscript(node: exp.Bracket, scope: QueryScope) -> Term:
    items, *indexes = translate_all([node.this, *node.expressions], scope)
    if items.kind != "array" or [index.kind for index in indexes] != ["int"]:
        raise unsupported(node, scope)
    return Term(f"list_extract({items.sql}, greatest({indexes[0].sql}, 0))", items.type.item)
