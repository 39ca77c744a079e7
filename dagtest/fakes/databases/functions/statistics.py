"""Aggregates that describe a distribution."""

from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, POSTGRES_FAMILY, REDSHIFT
from dagtest.fakes.databases.functions.aggregates import aggregate, summand
from dagtest.fakes.databases.functions.registry import Call, bound, rule
from dagtest.fakes.databases.translate.coercion import cast
from dagtest.fakes.databases.translate.terms import Term, constant, native
from dagtest.fakes.databases.values import types as t


@rule("stddev stddev_pop stddev_samp variance var_pop var_samp", windowed=True)
@rule("std", [MYSQL], windowed=True)
def spread(call: Call) -> Term:
    apply, context = aggregate(call), call.context
    term = summand(call, apply.terms[0])
    name = "var" if call.name.startswith("var") else "stddev"
    population = call.name.endswith("_pop") or (context.mysql and "_" not in call.name)
    result = native(apply(f"{name}_{'pop' if population else 'samp'}", cast(term, t.DOUBLE, context)), t.DOUBLE)
    return cast(result, t.NUMERIC, context) if context.flavour is POSTGRES and term.kind != "float" else result


@rule("corr covar_pop covar_samp regr_slope regr_intercept", [POSTGRES], windowed=True)
def of_pairs(call: Call) -> Term:
    apply = aggregate(call, (2,))
    result = apply(call.name, *(cast(summand(call, term), t.DOUBLE, call.context) for term in apply.terms))
    return native(f"nullif({result}, 'NaN'::DOUBLE)", t.DOUBLE)


@rule("mode", [POSTGRES], windowed=True)
def mode(call: Call) -> Term:
    if call.within_group is None or call.nodes:
        raise call.unsupported()
    call.nodes = [key.this for key in call.within_group.expressions]
    apply = aggregate(call, ordered=True)
    return native(apply("mode", apply.terms[0]), apply.terms[0].type)


@rule("percentile_cont percentile_disc", POSTGRES_FAMILY, windowed=True)
@rule("median", [REDSHIFT], windowed=True)
def percentile(call: Call) -> Term:
    context, fraction, descending = call.context, constant(0.5, t.DOUBLE), False
    if call.name != "median":
        if call.within_group is None or len(call.within_group.expressions) != 1:
            raise call.unsupported()
        (fraction,), (key,) = bound(call, "float"), call.within_group.expressions
        call.nodes, descending = [key.this], bool(key.args.get("desc"))
    apply = aggregate(call)
    term, sortable = apply.terms[0], (*t.NUMBERS, *t.MOMENTS) if call.name == "percentile_disc" else t.NUMBERS
    if term.kind not in sortable or not fraction.constant or (descending and not fraction.value):
        raise call.unsupported()
    # To DuckDB, a negative fraction counts from the top.
    share = -fraction.value if descending else fraction.value
    if call.name == "percentile_disc":
        return native(apply("quantile_disc", term, str(share)), term.type)
    result = native(apply("quantile_cont", cast(term, t.DOUBLE, context), str(share)), t.DOUBLE)
    if context.flavour is REDSHIFT and term.kind != "float":
        return cast(result, t.decimal(term.type.stored or 1), context)
    return result
