"""Time a warm BigQuery task under pytest. compare.py runs it and reads what it prints."""

import statistics
import time
from typing import Any


def test_warm_task(dags: Any, bigquery: Any) -> None:
    rows = [{"id": number, "road": f"E{number % 20}", "cars": number * 3} for number in range(1000)]
    tasks = []
    for _ in range(21):
        bigquery.load("acme-dwh.roads.counts", rows)
        start = time.perf_counter()
        dags["totals"].run()
        tasks.append(time.perf_counter() - start)
    print(f"| a BigQuery task that sums 1,000 rows, warm | {statistics.median(tasks) * 1000:.0f} ms |")
