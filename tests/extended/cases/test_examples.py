"""The tests of the example repositories pass, and notice a broken line in any of their SQL."""

import re
import shutil

import pytest
from support.pytest_runs import run_pytest
from support.repos import PROJECT, write

# A file, a piece of it, its broken form, and a line of the diff that must show.
MUTATIONS = {
    "saga": [
        ("roads/traffic/clean_passings.sql", "speed_kmh > 0", "speed_kmh >= 0", r"\+ 2 +2024-03-04 +0"),
        ("roads/traffic/merge_daily_volume.sql", "COUNTIF(is_heavy)", "COUNT(is_heavy)", r"2 \(expected 1\)"),
        ("roads/traffic/rank_roads.sql", "SUM(volume.vehicles) AS", "MAX(volume.vehicles) AS", r"6 \(expected 9\)"),
        ("roads/winter/salt.dag.py", "km) > {{", "km) >= {{", r"\+ 1 +120"),
    ],
    "airflow": [
        ("orders_to_redshift.py", "<> 'basket'", "= 'paid'", r"'paid' \(expected 'refunded'\)"),
        ("sql/rebuild_revenue.sql", "SUM(amount)", "MAX(amount)", r"100\.00 \(expected 120\.50\)"),
        ("restock.py", "ORDER BY supplier, sku", "ORDER BY supplier, sku DESC", r"\+ TENT-2P"),
        ("support_backlog.py", "closed_on > ", "closed_on >= ", r"3 \(expected 2\)"),
    ],
}


@pytest.fixture(params=MUTATIONS)
def example(request, tmp_path):
    leftovers = shutil.ignore_patterns(".*_cache", ".hypothesis", "__pycache__")
    return shutil.copytree(PROJECT / "fixtures" / request.param, tmp_path / request.param, ignore=leftovers)


def test_an_example_passes_with_the_python_tests_of_the_manual(example):
    blocks = re.findall(r"```python\n(.*?)```", (PROJECT / "docs/writing-tests.md").read_text("utf-8"), re.DOTALL)
    own = [block for block in blocks if ("roads_" in block) == (example.name == "saga")]
    outcome = run_pytest(write(example, {"tests/test_manual.py": "\n".join(own)}))
    assert set(outcome.states.values()) == {"passed"}, outcome.output
    assert sum(name.startswith("test_manual.py") for name in outcome.states) == len(own) > 0


def test_each_broken_line_fails_a_case_with_a_diff(example):
    for name, right, wrong, _ in MUTATIONS[example.name]:
        path = example / "dags" / name
        assert path.read_text().count(right) == 1
        path.write_text(path.read_text().replace(right, wrong))
    outcome = run_pytest(example, "-m", "dag_case")
    diffs = [message for message in outcome.messages.values() if "differ" in message]
    assert len(diffs) == len(MUTATIONS[example.name]), outcome.output
    for *_, shown in MUTATIONS[example.name]:
        assert any(re.search(shown, diff) for diff in diffs), outcome.output
