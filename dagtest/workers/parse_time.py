"""What the repository's code may do while a file is parsed and rendered, as far as its text tells."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

_RUNS_LATER = re.compile(r"python_callable|on_\w+_callback")
_TASK_METHODS = ("execute", "execute_complete", "poke", "on_kill")
_Function = ast.FunctionDef | ast.AsyncFunctionDef


class ParseTimeCode:
    """All top-level code, and every function that it names. Names are matched across files, which errs towards more."""

    def __init__(self, statements: Iterable[ast.AST], is_own: Callable[[str], bool]) -> None:
        """`is_own` tells the repository's modules from libraries."""
        self.library_names: set[str] = set()
        """As in `pandas.set_option`, however they were imported."""
        self.names: set[str] = set()
        self.attributes: set[str] = set()
        """Those of anything but a library's name."""
        self.changes_objects = False
        """It assigns to an attribute or item, changes a value in place, or defines a class."""
        self._is_own = is_own
        self._imported: dict[str, set[str]] = defaultdict(set)
        self._functions: dict[str, list[_Function]] = defaultdict(list)
        self._decorated: dict[str, list[str]] = defaultdict(list)
        self._chains: set[tuple[str, ...]] = set()
        pending: list[ast.AST] = list(statements)
        while pending:
            while pending:
                pending += self._visit(pending.pop())
            self._resolve_all()
            for name in self._functions.keys() & (self.names | self.attributes):
                self.names.update(self._decorated.pop(name, ()))
                pending += [node for function in self._functions.pop(name) for node in function.body]

    def _visit(self, node: ast.AST) -> Iterable[ast.AST]:
        """Note a node, and give those to visit next."""
        if isinstance(node, ast.Name | ast.Attribute):
            return self._visit_chain(node)
        if isinstance(node, ast.keyword) and _RUNS_LATER.fullmatch(node.arg or "") and type(node.value) is ast.Name:
            return ()
        if isinstance(node, _Function):
            if node.name not in _TASK_METHODS and "task" not in map(_outermost_name, node.decorator_list):
                self._functions[node.name].append(node)
                # One of the repository's decorators may call the function at once.
                for decorator in map(_outermost_name, node.decorator_list):
                    self._decorated[decorator].append(node.name)
            return [*node.decorator_list, *node.args.defaults, *filter(None, node.args.kw_defaults)]
        if isinstance(node, ast.Import | ast.ImportFrom):
            for name, target in bound_names(node):
                self._imported[name].add(target)
                if name == "*":
                    self._chains.add((name,))
            return ()
        if isinstance(node, ast.ClassDef):
            return self._visit_class(node)
        is_item = isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load)
        self.changes_objects |= is_item or isinstance(node, ast.AugAssign)
        return ast.iter_child_nodes(node)

    def _visit_class(self, node: ast.ClassDef) -> Iterator[ast.AST]:
        """Once a class is named, Python or a base class may call methods that the repository never names."""
        self.changes_objects = True
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, _Function) or not (node.bases or child.name.startswith("__")):
                yield child
            elif child.name not in _TASK_METHODS:
                self._functions[node.name].append(child)

    def _visit_chain(self, node: ast.Name | ast.Attribute) -> Iterable[ast.AST]:
        self.changes_objects |= isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load)
        owner: ast.expr = node
        parts: tuple[str, ...] = ()
        while isinstance(owner, ast.Attribute):
            parts = (owner.attr, *parts)
            owner = owner.value
        if isinstance(owner, ast.Name):
            self._chains.add((owner.id, *parts))
            return ()
        self.attributes.update(parts)
        return [owner]

    def _resolve_all(self) -> None:
        pending, seen = list(self._chains), set(self._chains)
        while pending:
            head, *rest = pending.pop()
            self.names.add(head)
            if head in self._functions or head not in self._imported:
                self.attributes.update(rest)
            for target in self._imported.get(head, ()):
                parts = [*target.split("."), *rest]
                if parts[0] and not self._is_own(parts[0]):
                    self.library_names.add(".".join(parts))
                    continue
                # A helper may pass on what it has imported itself.
                start = 1
                while parts[0] and start < len(parts) and self._is_own(".".join(parts[: start + 1])):
                    start += 1
                self.attributes.update(parts[start + 1 :])
                tails = {tuple(parts[index:]) for index in range(start, len(parts)) if len(parts) < 20} - seen
                seen |= tails
                pending += tails


def bound_names(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str]]:
    """Each name that an import binds, with what it stands for. That starts with a dot if the import is relative."""
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            module = f"{'.' if node.level else ''}{node.module or ''}"
            yield alias.asname or alias.name, f"{module.removesuffix('.')}.{alias.name}"
        elif alias.asname:
            yield alias.asname, alias.name
        else:
            yield alias.name.partition(".")[0], alias.name.partition(".")[0]


def _outermost_name(decorator: ast.expr) -> str:
    while isinstance(decorator, ast.Call | ast.Attribute):
        decorator = decorator.func if isinstance(decorator, ast.Call) else decorator.value
    return decorator.id if isinstance(decorator, ast.Name) else ""
