"""Progress in a log."""

from dagtest.workers import progress


def test_a_log_gets_a_line_every_ten_seconds(monkeypatch):
    now, shown = 0, []
    monkeypatch.setattr(progress.time, "monotonic", lambda: now)
    lines = progress.ProgressLines(shown.append)
    for now in range(25):
        lines(f"running: {now} of 30")
        lines.tick()
    assert [text for text in shown if text.endswith("\n")] == [f"running: {n} of 30 ({n} s)\n" for n in (10, 20)]
