"""What an EXCEPTION handler learns of an error."""

from collections.abc import Sequence
from typing import NamedTuple

from dagtest.fakes.bigquery.errors import BigQueryError
from dagtest.sql.googlesql import SyntaxNode, line_and_column


class Frame(NamedTuple):
    """An element of @@error.stack_trace."""

    line: int
    column: int
    filename: None
    location: str | None


class ScriptCall(NamedTuple):
    statement: SyntaxNode
    procedure: str
    body: SyntaxNode


class ScriptFailure(NamedTuple):
    error: BigQueryError
    statement: SyntaxNode
    calls: Sequence[ScriptCall]
    """Those that led to the statement, outermost first."""

    def variables(self) -> dict[str, object]:
        statements = [*(call.statement for call in self.calls), self.statement]
        frames = list(map(_frame, statements, [None, *self.calls]))[::-1]
        return {
            "error.message": self.error.message,
            "error.statement_text": self.statement.text,
            "error.stack_trace": frames,
            "error.formatted_stack_trace": "".join(
                f"At {frame.location or ''}[{frame.line}:{frame.column}]\n" for frame in frames
            ),
        }


def _frame(statement: SyntaxNode, within: ScriptCall | None) -> Frame:
    """Within a procedure, places count from its BEGIN."""
    start = within.body.start if within and statement.source is within.body.source else 0
    line, column = line_and_column(statement.source[start:], statement.start - start)
    return Frame(line, column, None, within.procedure if within else None)
