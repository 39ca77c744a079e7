"""Each task finds the repository's modules as freshly imported."""

import pytest
from support.engine import values

HELPER = """
import collections, dataclasses, decimal, functools, json, types
TABLE, COUNTS, SPACE = {"rows": []}, collections.Counter(), types.SimpleNamespace(n=0)
total = 0
class Shared: n = 0
@dataclasses.dataclass
class Job: rows: list
JOB = Job([])
def remember(item, seen=[]): seen += item; return seen
def counter():
    n = 0
    def count(step): nonlocal n; n += step; return n
    return count
count = counter()
@functools.cache
def cached(): return []
def patch(): json.detect_encoding = None
"""


@pytest.mark.parametrize(
    ("write", "read"),
    [
        ("h.TABLE['rows'].append(1)", "h.TABLE['rows']"),
        ("h.COUNTS.update('a')", "h.COUNTS['a']"),
        ("setattr(h.SPACE, 'n', 1)", "h.SPACE.n"),
        ("setattr(h, 'total', 1)", "h.total"),
        ("setattr(h.Shared, 'n', 1)", "h.Shared.n"),
        ("h.JOB.rows.append(1)", "h.JOB.rows"),
        ("h.remember([1])", "h.remember([])"),
        ("h.count(1)", "h.count(0)"),
        ("h.cached().append(1)", "h.cached()"),
        ("__import__('late').rows.append(1)", "__import__('late').rows"),
        ("h.patch()", "h.json.detect_encoding is None"),
        ("setattr(h.decimal.getcontext(), 'prec', 3)", "h.decimal.getcontext().prec == 3"),
    ],
)
def test_nothing_passes_through_memory(bench, write, read):
    bench.write("dags/h.py", HELPER)
    bench.write("dags/late.py", "rows = []")
    run = bench.run(f"import h\ntask(task_id='a')(lambda: {write})() >> task(task_id='b')(lambda: bool({read}))()")
    assert values(run)["b"] is False
