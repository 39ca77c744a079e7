"""Python's syntax trees, indexed for the questions that inspection asks."""

import ast
import re
from collections import Counter, defaultdict
from functools import cached_property, lru_cache

from dagtest.inspect.flow import Function, Scope, bindings, own_nodes

_NEVER_ON_IMPORT = re.compile(r"__name__ == '__main__'|(typing\.)?TYPE_CHECKING")

String = ast.Constant | ast.JoinedStr


class Module:
    """One Python file's syntax tree, indexed in a single walk."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        self.calls: dict[int, list[ast.Call]] = defaultdict(list)
        self.functions: list[Function] = []
        self.strings: list[String] = []
        self.keys: dict[str, list[int]] = defaultdict(list)
        """The lines at which each name is a keyword argument or a dict key."""
        self.imports: list[ast.Import | ast.ImportFrom] = []
        self.loops: list[ast.stmt | ast.expr] = []
        self.has_conditions = False
        self.mentions: Counter[str] = Counter()
        """How often each variable is written or read, outside f-strings."""
        self.syntax_error: SyntaxError | None = None
        try:
            self.tree = ast.parse(text)
        except (SyntaxError, ValueError, RecursionError) as error:
            # Loading reports it, if the file is imported.
            self.syntax_error = error if isinstance(error, SyntaxError) else None
            self.tree = ast.parse("")
        self._index()
        self.strings.sort(key=lambda node: node.lineno)

    def _index(self) -> None:
        pending: list[ast.AST] = [self.tree]
        while pending:
            node = pending.pop()
            if isinstance(node, ast.Name):
                self.mentions[node.id] += 1
            elif isinstance(node, ast.Constant | ast.JoinedStr):
                if isinstance(node, ast.JoinedStr) or isinstance(node.value, str):
                    self.strings.append(node)
            else:
                self._note(node)
                pending += ast.iter_child_nodes(node)

    def _note(self, node: ast.AST) -> None:
        if isinstance(node, ast.keyword):
            self.keys[node.arg or ""].append(node.lineno)
        elif isinstance(node, ast.Call):
            # Python names the line of the method, where a chain of calls spans several.
            for line in {node.lineno, node.func.end_lineno or 0}:
                self.calls[line].append(node)
        elif isinstance(node, ast.Dict):
            for key in node.keys:
                if isinstance(key, ast.Constant):
                    self.keys[str(key.value)].append(key.lineno)
        elif isinstance(node, Function):
            self.functions.append(node)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            self.imports.append(node)
        elif isinstance(node, ast.For | ast.ListComp | ast.DictComp):
            self.loops.append(node)
        elif isinstance(node, ast.If):
            self.has_conditions = True

    def scope_at(self, line: int) -> Scope:
        around = [node for node in self.definitions if spans(node, line)]
        return max(around, key=lambda node: node.lineno) if around else self.tree

    def function_at(self, first_line: int, name: str) -> Function | None:
        """Find a code object's definition; its first line is that of its first decorator."""
        found = self._by_start.get((first_line, name), [])
        return found[0] if len(found) == 1 else None

    @cached_property
    def _by_start(self) -> dict[tuple[int, str], list[Function]]:
        starts = defaultdict(list)
        for node in self.functions:
            first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
            starts[first, getattr(node, "name", "<lambda>")].append(node)
        return starts

    @property
    def all_calls(self) -> set[ast.Call]:
        return {call for calls in self.calls.values() for call in calls}

    @cached_property
    def definitions(self) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
        return [node for node in self.functions if not isinstance(node, ast.Lambda)]

    @cached_property
    def decorators(self) -> dict[str, list[ast.Call]]:
        """The calls that decorate each function, by its name."""
        return {
            node.name: [call for call in node.decorator_list if isinstance(call, ast.Call)] for node in self.definitions
        }

    @cached_property
    def constructors(self) -> list[ast.stmt]:
        return [node for node in self.definitions if node.name == "__init__"]

    @cached_property
    def stored_attributes(self) -> set[str]:
        attributes = (node for node in ast.walk(self.tree) if isinstance(node, ast.Attribute))
        return {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}

    @cached_property
    def on_import(self) -> list[ast.stmt]:
        """Its statements, less those that only a script or a type checker runs."""
        return [node for node in self.tree.body if not _is_never_imported(node)]

    def may_define(self, name: str) -> bool:
        """Whether it binds a name anywhere, if only under a condition that holds in production alone."""
        return name in self.rebound_globals or name in bindings(ast.Module(self.on_import, []))

    @cached_property
    def rebound_globals(self) -> set[str]:
        """The names that a function declares `global`, and then binds."""
        names: set[str] = set()
        for function in self.functions if "global " in self.text else ():
            declared = {name for node in own_nodes(function) if isinstance(node, ast.Global) for name in node.names}
            names |= declared & bindings(function).keys()
        return names


@lru_cache(maxsize=64)
def parse_module(path: str, text: str) -> Module:
    return Module(path, text)


def _is_never_imported(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and not node.orelse and bool(_NEVER_ON_IMPORT.fullmatch(ast.unparse(node.test)))


def spans(node: ast.expr | ast.stmt, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or node.lineno)


def passed_values(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def literal_text(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def holds_text(node: String, text: str) -> bool:
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    return any(text in (literal_text(part) or "") for part in parts)
