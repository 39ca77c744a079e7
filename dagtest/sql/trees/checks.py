"""Checking one statement with sqlglot."""

from collections.abc import Collection

from dagtest_sqlglot import exp

from dagtest.model.tables import Mode
from dagtest.sql.checker import Checker
from dagtest.sql.fault import SqlMistake, Unchecked
from dagtest.sql.schemas.known import Known
from dagtest.sql.text.foreign import WITH_TABLES
from dagtest.sql.text.statements import Statement
from dagtest.sql.trees.definitions import apply_definition, query_result
from dagtest.sql.trees.mistakes import parse_statement
from dagtest.sql.trees.parsing import parse
from dagtest.sql.trees.queries import Lookup, Resolver
from dagtest.sql.trees.touches import touches
from dagtest.sql.trees.writes import check_storable, resolve


def check_statement(statement: Statement, checker: Checker) -> Known | SqlMistake | Unchecked | None:
    """Record all that the statement does, and give its query's columns; or say why it could not be read."""
    tree = parse_statement(statement, checker.dialect)
    if isinstance(tree, SqlMistake | Unchecked):
        return tree
    if checker.dialect not in WITH_TABLES:
        return None
    start = statement.start
    variables = checker.session.variables
    result = _check_names(tree, start, checker, lambda parts, offset: checker.table(parts, start + offset), variables)
    found = touches(tree)
    # A temporary table is one from its CREATE until after its DROP.
    was_temporary = [checker.is_temporary(touch.parts) for touch in found]
    apply_definition(tree, result, checker, start)
    for touch, temporary in zip(found, was_temporary, strict=True):
        mode: Mode = "modify" if statement.verb == "REPLACE" and touch.mode == "append" else touch.mode
        if not temporary:
            checker.touch(touch.parts, mode, start + touch.offset, touch.metadata_only)
    return result


def check_names(text: str, start: int, checker: Checker, variables: Collection[str]) -> Known | None:
    """Check what can be checked of a statement that is known to be well formed, and give its query's columns."""
    tree = parse(text, checker.dialect)
    if isinstance(tree, int):
        return None
    return _check_names(tree, start, checker, lambda parts, _: checker.peek(parts), variables)


def check_correlations(text: str, start: int, checker: Checker, variables: Collection[str]) -> None:
    """For a statement whose names another analyser has accepted."""
    tree = parse(text, checker.dialect)
    if isinstance(tree, int):
        return
    resolver = Resolver(checker.dialect, lambda parts, _: checker.peek(parts), variables)
    resolve(tree, resolver)
    for fault in resolver.faults:
        if fault.kind == "outer-column":
            checker.fault(fault._replace(offset=start + fault.offset), resolver.tables)


def _check_names(
    tree: exp.Expr, start: int, checker: Checker, lookup: Lookup, variables: Collection[str]
) -> Known | None:
    resolver = Resolver(checker.dialect, lookup, variables)
    names = resolve(tree, resolver)
    if isinstance(tree, exp.Query) and (checker.sql.destination or tree.args.get("into")):
        check_storable(tree, names, resolver)
    # One wrong name is often used several times.
    for fault in {fault.message: fault for fault in reversed(resolver.faults)}.values():
        checker.fault(fault._replace(offset=start + fault.offset), resolver.tables)
    return None if resolver.faults else query_result(names, tree, resolver.tables, checker.flow.origin)
