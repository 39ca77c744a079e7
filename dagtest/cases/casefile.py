"""Reads a *.test.yml file."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from dagtest.cases.validation import CaseFileError, conflicts, faults
from dagtest.fakes.google.errors import GoogleError
from dagtest.model.errors import InputError, MissingExtraError, UsageError
from dagtest.repo.root import missing_path
from dagtest.repo.text import read_text
from dagtest.repo.yamlfile import Node, parse_yaml
from dagtest.services import service_names


class Case(Struct, kw_only=True):
    name: str
    path: Path
    source: str
    """The file's name in messages."""
    index: int
    node: Node
    dag: Node | None = None
    fault: InputError | None = None
    blank: InputError | None = None
    """An expectation that is not filled in yet."""

    @property
    def given(self) -> dict[str, Node]:
        return entries(entries(self.node).get("given"))

    @property
    def expect(self) -> dict[str, Node]:
        return entries(entries(self.node).get("expect"))

    def file(self, node: Node) -> Path:
        path = self.path.parent / str(node.value)
        if not path.is_file():
            raise InputError(self.source, node.line, missing_path(Path(self.source).parent / str(node.value)))
        return path

    @contextmanager
    def at(self, line: int) -> Iterator[None]:
        """Give a line of this file to the mistakes that have no place in a file of their own."""
        try:
            yield
        except MissingExtraError:
            raise
        except InputError as error:
            if error.path == self.source or Path(error.path).is_file():
                raise
            raise InputError(self.source, error.line or line, error.cause) from None
        except (UsageError, GoogleError) as error:
            raise InputError(self.source, line, str(error)) from None


def entries(node: Node | None) -> dict[str, Node]:
    return node.value if node and isinstance(node.value, dict) else {}


def items(node: Node | None) -> list[Node]:
    return node.value if node and isinstance(node.value, list) else []


def data(node: Node | None, default: Any = None) -> Any:
    return default if node is None else node.data()


def named(section: Node | None) -> Iterator[tuple[str, Node, int]]:
    """Each entry of a mapping, with its key's line."""
    return ((name, node, section.key_lines[name]) for name, node in entries(section).items() if section)


def read_cases(path: Path, source: str) -> list[Case]:
    """Raises InputError for a fault of the whole file. That of one case stays with it, so the others still run."""
    try:
        root = parse_yaml(read_text(path), path)
    except InputError as error:
        raise InputError(source, error.line, error.cause) from None
    if root is None:
        raise InputError(source, 1, "the file is empty; it needs a list of cases under 'tests'")
    found: dict[int | None, list[CaseFileError]] = defaultdict(list)
    for fault in faults(root, source):
        found[fault.case].append(fault)
    if of_file := found[None]:
        raise of_file[0]
    cases: dict[str, Case] = {}
    for index, node in enumerate(items(entries(root)["tests"])):
        case = _case(path, source, root, index, found[index])
        if earlier := cases.get(case.name):
            raise InputError(source, node.line, f"the case on line {earlier.node.line} has the same name")
        cases[case.name] = case
    return list(cases.values())


def with_node(case: Case, node: Node) -> Case:
    """The same case with other contents, validated anew."""
    root = Node({"tests": Node([node], node.line)}, node.line)
    return replace(_case(case.path, case.source, root, 0, faults(root, case.source)), index=case.index, dag=case.dag)


def _case(path: Path, source: str, root: Node, index: int, found: list[CaseFileError]) -> Case:
    node = items(entries(root)["tests"])[index]
    name = entries(node).get("name")
    text = name.value if name and isinstance(name.value, str) else ""
    case = Case(
        name=" ".join(text.split()) or f"case {index + 1}",
        path=path,
        source=source,
        index=index,
        node=node,
        dag=entries(node).get("dag") or entries(root).get("dag"),
        blank=next((fault for fault in found if fault.is_blank), None),
    )
    case.fault = next((fault for fault in found if not fault.is_blank), None) or next(_conflicts(case), None)
    return case


def _conflicts(case: Case) -> Iterator[InputError]:
    for part, is_expected in ((case.given, False), (case.expect, True)):
        for service in (*service_names("tables"), *service_names("objects")):
            for entry in entries(part.get(service)).values():
                yield from conflicts(entry, case.source, is_expected)
