"""docs/python-api.md lists every stable name, and no page uses another."""

import re
from functools import cache
from importlib import import_module
from pkgutil import resolve_name

import pytest
from support.repos import PROJECT

from dagtest import testing
from dagtest.model.runs import DagRun
from dagtest.services import BUILT_IN, FakeService

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").rglob("*.md"))]
REFERENCE = (PROJECT / "docs" / "python-api.md").read_text(encoding="utf-8")
_IMPORT = re.compile(r"\bfrom (dagtest[\w.]*) import ([\w, ]+)|\bimport (dagtest[\w.]*)")
_MENTION = re.compile(r"`(dagtest(?:\.\w+)+)`")


def rows(heading):
    """The cells of the first table under a heading."""
    table = re.search(r"^\|.*?\n\n", REFERENCE.partition(f"# {heading}\n")[2] + "\n", re.MULTILINE | re.DOTALL)[0]
    return [line.split("|")[1:] for line in table.strip().splitlines()[2:]]


def names(cell):
    return re.findall(r"`([\w.]+)[(`]", cell)


@cache
def stable():
    return {names(row[0])[0]: names(row[1]) for row in rows("Python API")}


def test_each_listed_module_has_its_names():
    for module, listed in stable().items():
        for name in listed:
            assert resolve_name(f"{module}.{name}") is not None
    for module in ("dagtest.testing", "dagtest.strategies", "dagtest.rules"):
        assert sorted(import_module(module).__all__) == sorted(stable()[module])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_uses_only_stable_names(page):
    text = page.read_text(encoding="utf-8")
    used = set(_MENTION.findall(text)) - {"dagtest.toml", "dagtest.yml"}
    for module, imported, whole in _IMPORT.findall(text):
        used |= {whole} if whole else {f"{module}.{name.split()[0]}" for name in imported.split(",")}
    assert used <= {*stable(), *(f"{module}.{name}" for module, listed in stable().items() for name in listed)}


@pytest.mark.parametrize(
    "public", [testing.TableStore, testing.ObjectStore, testing.Http], ids=lambda each: each.__name__
)
def test_a_store_has_exactly_the_listed_members(public):
    listed = {name for row in rows(public.__name__) for name in names(row[0])}
    assert listed == {name for name in dir(public) if not name.startswith("_")}


@pytest.mark.parametrize(
    ("heading", "public"),
    [
        ("Dags", testing.Dags),
        ("Run", testing.Run(DagRun(dag="d", env="e", path="p"))),
        ("TaskResult", testing.TaskResult),
        ("FakeService", FakeService),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_listed_member_exists(heading, public):
    assert {name for row in rows(heading) for name in names(row[0])} <= set(dir(public))


def test_each_service_has_a_listed_fixture():
    assert {name for row in rows("Fixtures") for name in names(row[0])} == {"dags", *(each.name for each in BUILT_IN)}
