"""Where a script's own statements may stand. BigQuery checks this before it runs any of them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile

from dagtest.sql.googlesql.errors import Refused
from dagtest.sql.googlesql.names import DML
from dagtest.sql.googlesql.syntax import SyntaxNode

LOOPS = ("WhileStatement", "RepeatStatement", "ForInStatement")

_SET_BEFORE_DECLARE = ("location", "reservation")


def check_script(statements: Sequence[SyntaxNode]) -> None:
    for statement in statements:
        for node in statement.walk(*_CHECKS):
            for check in _CHECKS[node.kind]:
                check(node)


def check_destination(statements: Sequence[SyntaxNode]) -> None:
    """A job with a destination table must be one query, which temporary functions may precede."""
    rest = [one for one in statements[:-1] if one.kind != "CreateFunctionStatement" or one.scope != "TEMPORARY"]
    rest += statements[-1:]
    if len(rest) > 1:
        raise Refused("configuration.query.destinationTable cannot be set for scripts", rest[0].start)
    if rest and rest[0].kind != "QueryStatement":
        kind = "DML" if rest[0].kind in DML else "DDL"
        raise Refused(f"Cannot set destination table in jobs with {kind} statements", rest[0].start)


def label_of(statement: SyntaxNode) -> str | None:
    return statement.label.dotted.lower() if statement.label else None


def _enclosing(node: SyntaxNode) -> list[SyntaxNode]:
    """Innermost first. A procedure sees none of the blocks around its definition."""
    return list(takewhile(lambda outer: outer.kind != "CreateProcedureStatement", node.ancestors()))


def _opens_block(statement: SyntaxNode) -> bool:
    if statement.kind == "SystemVariableAssignment":
        return statement.system_variable.path.dotted.lower() in _SET_BEFORE_DECLARE
    return statement.kind == "VariableDeclaration"


def _check_declaration(declaration: SyntaxNode) -> None:
    block = next(declaration.ancestors())
    if not block.variable_declarations_allowed or declaration not in takewhile(_opens_block, block.children):
        raise Refused("Variable declarations are allowed only at the start of a block or script", declaration.start)


def _variables_before(statement: SyntaxNode) -> Iterator[SyntaxNode]:
    for outer in _enclosing(statement):
        if outer.kind == "ForInStatement":
            yield outer.variable
        for earlier in takewhile(lambda one: one.start < statement.start and _opens_block(one), outer.children):
            yield from earlier.items("variable_list")


def _check_new_variables(statement: SyntaxNode) -> None:
    taken = {name.dotted.lower() for name in _variables_before(statement)}
    for name in statement.items("variable_list") or [statement.variable]:
        if name.dotted.lower() in taken:
            raise Refused(f"Variable '{name.dotted}' redeclaration", name.start)
        taken.add(name.dotted.lower())


def _labelled_around(statement: SyntaxNode) -> SyntaxNode | None:
    return next((outer for outer in _enclosing(statement) if label_of(outer) == label_of(statement)), None)


def _check_new_label(statement: SyntaxNode) -> None:
    if statement.label and _labelled_around(statement):
        raise Refused(f"Label name {statement.label.dotted} already exists", statement.start)


def _check_jump(jump: SyntaxNode) -> None:
    if not jump.label:
        if all(outer.kind not in LOOPS for outer in _enclosing(jump)):
            raise Refused(f"{jump.text.upper()} without label is only allowed inside of a loop body", jump.start)
    elif not (target := _labelled_around(jump)):
        raise Refused(f"Invalid label name: {jump.label.dotted}", jump.start)
    elif jump.kind == "ContinueStatement" and target.kind not in LOOPS:
        raise Refused("CONTINUE with label must refer to a loop", jump.start)


def _check_raise(statement: SyntaxNode) -> None:
    if not statement.message and all(outer.kind != "ExceptionHandler" for outer in _enclosing(statement)):
        raise Refused("Cannot re-raise an existing exception outside of an exception handler", statement.start)


_CHECKS: dict[str, tuple[Callable[[SyntaxNode], None], ...]] = {
    "VariableDeclaration": (_check_declaration, _check_new_variables),
    "ForInStatement": (_check_new_label, _check_new_variables),
    "WhileStatement": (_check_new_label,),
    "RepeatStatement": (_check_new_label,),
    "BeginEndBlock": (_check_new_label,),
    "BreakStatement": (_check_jump,),
    "ContinueStatement": (_check_jump,),
    "RaiseStatement": (_check_raise,),
}
