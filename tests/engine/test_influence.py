"""Whether a value that is obtained on one line can reach another."""

import pytest

from dagtest.model.findings import Location
from dagtest.verdict.influence import Flow, TracebackSite

REACHED = [
    "use(source(), target)",
    "a = source()\nb = f'{a}'\ntarget(b)",
    "self.a = source()\ntarget(other.a)",
    "rows['k'] = source()\ntarget(rows)",
    "rows.append(source())\ntarget(rows)",
    "def get():\n    return source()\ntarget(get())",
    "def f(a=source()):\n    target(a)",
    "a = source()\nif not a:\n    raise target",
    "def f():\n    if source():\n        return\n    raise target",
    "for a in source():\n    found = True\ntarget(found)",
    "a = source()\nfrom here import a as b\ntarget(\n    1,\n    b,\n)",
    "{{ source }} is no Python\ntarget",
]
NOT_REACHED = [
    "a = source()\ntarget(b)",
    "if source():\n    print(1)\ntarget(b)",
    "a = source()\nlog.info(a)\ntarget(b)",
    "with DAG(email=source()):\n    target(b)",
    "def f():\n    target(b)\n    return source()",
]


@pytest.mark.parametrize("text", REACHED + NOT_REACHED)
def test_influence(tmp_path, text):
    (tmp_path / "d.py").write_text(text)
    source, target = (Location("d.py", text.count("\n", 0, text.index(word)) + 1) for word in ("source", "target"))
    assert Flow(tmp_path, (source,), [TracebackSite(target.path, target.line)]).reaches_failure() == (text in REACHED)


@pytest.mark.parametrize(
    ("used", "key", "is_reached"),
    [("a", "A", True), ("b", "A", False), ("get('A')", "A", True), ("get(name)", "A", True), ("b", "all", True)],
)
def test_a_helper_that_looks_up_by_name_gives_each_name_its_own_value(tmp_path, used, key, is_reached):
    (tmp_path / "d.py").write_text(f"def get(key):\n    return source(key)\na = get('A')\nb = get('B')\ntarget({used})")
    stack = Location("d.py", 2), Location("d.py", 3)
    assert Flow(tmp_path, stack, [TracebackSite("d.py", 5)], key=key).reaches_failure() == is_reached
