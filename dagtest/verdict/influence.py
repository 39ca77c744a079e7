"""Follows a value through the user's source, to tell whether it can have reached a failing expression.

Values are followed by name, whatever the order of the statements, so the answer errs towards yes.
"""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from dagtest.model.findings import Location
from dagtest.verdict.frames import Stack
from dagtest.verdict.steps import FunctionScope, Name, SourceSteps, Step, read_source

_OPERATIONS = (ast.BinOp, ast.Call, ast.Subscript, ast.Attribute, ast.Compare, ast.UnaryOp)
_LOOKUPS = (ast.Call, ast.Subscript, ast.Attribute, ast.Compare)


class TracebackSite(NamedTuple):
    """A frame of a traceback."""

    path: str
    line: int
    function: str = ""
    span: tuple[int | None, ...] | None = None


class Flow:
    """Where one value goes. It is obtained at the deepest frame of `stack` or, with none, given to the task."""

    def __init__(
        self, root: Path, stack: Stack, trail: Sequence[TracebackSite] = (), also: Iterable[str] = (), key: str = ""
    ) -> None:
        """`trail` is a traceback, deepest last, and `also` names more files to follow it through.

        `key` is what the value was looked up by, such as a Variable's name.
        """
        self._stack, self._trail = stack, trail
        paths = {*also, *(place.path for place in stack), *(site.path for site in trail)}
        sources = [_read(root, path) for path in paths]
        self._is_unreadable = None in sources
        self._steps = [step for source in filter(None, sources) for step in source.steps]
        self._functions: dict[str, list[FunctionScope]] = defaultdict(list)
        for scope in (scope for source in filter(None, sources) for scope in source.functions):
            self._functions[scope.function].append(scope)
        self._sources = set(self._at(stack[0])) if stack else set()
        self._data: set[Name] = set()
        self._chosen: dict[Name, set[Step]] = defaultdict(set)
        """Names that are written under tests of the value, which matters only to the readers outside those tests."""
        self._reached: set[Step] = set()
        self._of_other_keys = dict(self._calls_for_other_keys(key))
        self._seed()
        self._spread()

    def reaches_failure(self) -> bool:
        failing = list(self._at(self._trail[-1]))
        if self._is_unreadable or not failing:
            return True
        if any(map(_objects, failing)):
            # A guard acts on its tests, and on those of its callers.
            return any(self._is_governed(step) for site in self._trail for step in self._at(site))
        return any(self._holds(step, _failing_part(step, self._trail[-1])) for step in failing)

    def reaches(self, place: Location, lines: int = 1) -> bool:
        last = (place.line or 0) + lines
        return any(
            step.path == place.path and step.lines.start < last and (place.line or 0) < step.lines.stop
            for step in self._reached
        )

    def leaves_function(self) -> bool:
        """Whether the outermost function that obtained the value returns it, pushes it, or keeps it in its object."""
        if any(("", "xcom_push") in step.reads and self._is_governed(step) for step in self._steps):
            return True
        for step in self._at(self._stack[-1]):
            result = ("", step.scope.function)
            is_returned = result in self._data or result in self._chosen
            is_lambda = any(isinstance(part, ast.Lambda) for part in step.parts)
            if step.scope.function and (is_returned or step.scope.is_method):
                return True
            if is_lambda:
                return True
        return self._is_unreadable

    @staticmethod
    def objects_at(root: Path, site: TracebackSite) -> bool:
        return any(map(_objects, _steps_at(root, site)))

    @staticmethod
    def assigns(root: Path, site: TracebackSite, name: str) -> bool:
        source = _read(root, site.path)
        wanted = {step.scope.name(name) for step in _steps_at(root, site)}
        return any(step.conditions and step.writes & wanted for step in source.steps) if source else False

    @staticmethod
    def unpacks_at(root: Path, site: TracebackSite) -> bool:
        parts = [part for step in _steps_at(root, site) for part in step.parts]
        return any(isinstance(part, ast.Starred) or (isinstance(part, ast.keyword) and not part.arg) for part in parts)

    @staticmethod
    def reads_kwargs_at(root: Path, site: TracebackSite, key: tuple[object, ...]) -> bool:
        """Whether a statement asks its function's `**kwargs` for a key that it spells out."""
        for step in _steps_at(root, site):
            for part in step.parts:
                match part:
                    case ast.Subscript(value=ast.Name(id=name), slice=ast.Constant(value=asked)):
                        if name == step.scope.kwargs and (asked,) == key:
                            return True
        return False

    @staticmethod
    def holds_literal(root: Path, site: TracebackSite, text: str) -> bool:
        parts = [part for step in _steps_at(root, site) for part in step.parts]
        return any(isinstance(part, ast.Constant) and part.value == text for part in parts)

    def _calls_for_other_keys(self, key: str) -> Iterator[tuple[Step, set[Name]]]:
        """If a helper was called as `setting("A")` to look up A, then `setting("B")` gives something else."""
        on_stack = (step for place in self._stack[1:] for step in self._at(place))
        helpers = {name for step in on_stack for name, asked in step.first_arguments if asked == key}
        for step in self._steps if helpers else ():
            unsure = {name for name, asked in step.first_arguments if asked in (key, None)}
            yield step, {name for name, _ in step.first_arguments} & (helpers - unsure)

    def _seed(self) -> None:
        if not self._stack and self._trail:
            self._give(self._trail[0])
        for inner, outer in pairwise(self._stack):
            # Where the caller names the function, its result is followed. Otherwise all that it got is suspect.
            functions = {step.scope.function for step in self._at(inner)}
            if functions == {""}:
                break  # A module hands nothing to whatever imports it.
            self._sources.update(step for step in self._at(outer) if functions.isdisjoint(_called(step)))
        for step in (step for place in self._stack for step in self._at(place)):
            self._reached.update(each for each in step.conditions if each.catches)

    def _reach(self, step: Step) -> None:
        self._reached.update([step, *(each for each in step.conditions if each.catches)])

    def _give(self, site: TracebackSite) -> None:
        """Take every parameter of a running function to hold the value."""
        for step in self._at(site):
            if site.function == "<lambda>":
                self._data |= {step.scope.name(part.arg) for part in step.parts if isinstance(part, ast.arg)}
            else:
                self._data |= set(map(step.scope.name, step.scope.parameters))

    def _spread(self) -> None:
        size = None
        while size != (size := (len(self._data), sum(map(len, self._chosen.values())), len(self._reached))):
            for step in self._steps:
                if self._holds(step):
                    self._reach(step)
                    self._data |= step.writes
                    self._pass_arguments(step)
                elif tests := self._tests_of_value(step):
                    for name in step.writes:
                        self._chosen[name] |= tests
            for outer, inner in pairwise(self._trail):
                functions = {step.scope.function for step in self._at(inner)}
                if any(self._holds(step) and functions.isdisjoint(_called(step)) for step in self._at(outer)):
                    self._give(inner)

    def _holds(self, step: Step, part: ast.AST | None = None) -> bool:
        """Whether a statement, or one expression of it, works on the value."""
        if step in self._sources and (part is None or any(isinstance(each, _LOOKUPS) for each in ast.walk(part))):
            return True
        reads = step.reads if part is None else step.scope.reads([part])
        if others := self._of_other_keys.get(step):
            reads = reads - others
        if not reads.isdisjoint(self._data):
            return True
        own_tests = self._tests_of_value(step) if not reads.isdisjoint(self._chosen) else set()
        return any(not self._chosen[name] <= own_tests for name in reads & self._chosen.keys())

    def _tests_of_value(self, step: Step) -> set[Step]:
        """An early exit stands for the tests that lead to it."""
        tests = {test for each in step.conditions for test in (each, *each.conditions)}
        return {test for test in tests & self._reached if not isinstance(test.node, ast.Return)}

    def _is_governed(self, step: Step) -> bool:
        return step in self._reached or bool(self._tests_of_value(step))

    def _pass_arguments(self, step: Step) -> None:
        for call in (part for part in step.parts if isinstance(part, ast.Call)):
            name = step.scope.last_name(call.func)
            for callee in self._functions.get(name[1], ()) if name else ():
                self._data |= set(map(callee.name, self._receiving(step, call, callee)))

    def _receiving(self, step: Step, call: ast.Call, callee: FunctionScope) -> Iterator[str]:
        parameters = callee.parameters[callee.is_method :]
        if callee.is_method and isinstance(call.func, ast.Attribute) and self._holds(step, call.func.value):
            yield from callee.parameters[:1]
        for position, argument in enumerate(call.args):
            if self._holds(step, argument):
                is_placed = position < len(parameters) and not isinstance(argument, ast.Starred)
                yield from [parameters[position]] if is_placed else parameters
        for keyword in call.keywords:
            if self._holds(step, keyword.value):
                yield from [keyword.arg] if keyword.arg in parameters else parameters

    def _at(self, place: Location | TracebackSite) -> Iterator[Step]:
        return (step for step in self._steps if step.path == place.path and place.line in step.lines)


def _read(root: Path, path: str) -> SourceSteps | None:
    try:
        return read_source(path, (root / path).read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError):
        return None  # A template, or a member of a zip file.


def _steps_at(root: Path, site: TracebackSite) -> list[Step]:
    source = _read(root, site.path)
    return [step for step in source.steps if site.line in step.lines] if source else []


def _called(step: Step) -> set[str]:
    return {name for _, name in step.reads}


def _objects(step: Step) -> bool:
    match step.node:
        case ast.Raise() | ast.Assert():
            return True
        case ast.Expr(value=ast.Call(func=ast.Name(id="exit") | ast.Attribute(attr="exit"))):
            return True
    return False


def _failing_part(step: Step, site: TracebackSite) -> ast.AST | None:
    for part in step.parts:
        is_read = not isinstance(getattr(part, "ctx", None), ast.Store)
        if isinstance(part, _OPERATIONS) and is_read and site.span == _span(part):
            return part
    return None


def _span(node: ast.expr) -> tuple[int | None, ...]:
    return node.lineno, node.end_lineno, node.col_offset, node.end_col_offset
