"""Waiting for a core does not count against a limit; working and sleeping do."""

from itertools import count

import pytest

from dagtest.sandbox import stopwatch


@pytest.mark.parametrize(
    ("each_second", "counted"),
    [([(1, 0)], 10), ([(0, 0)], 10), ([(0.1, 0.9)], 1), ([(0, 0), (0.2, 0.8)], 2), ([(0.5, 0.5)] * 4, 5)],
    ids=["works", "sleeps", "starved", "waits for a starved thread", "threads that starve each other"],
)
def test_ten_seconds_count_as(monkeypatch, each_second, counted):
    readings = count()

    def threads(_):
        passed = next(readings) * 1e9
        return [(str(name), (runs * passed, waits * passed)) for name, (runs, waits) in enumerate(each_second)]

    monkeypatch.setattr(stopwatch, "_threads", threads)
    monkeypatch.setattr(stopwatch, "perf_counter", count().__next__)
    watch = stopwatch.Stopwatch(1)
    assert [watch.seconds() for _ in range(11)][-1] == pytest.approx(counted)
