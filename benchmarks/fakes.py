"""Time a warm BigQuery task and the reset of all fakes, under pytest. compare.py runs it and reads what it prints."""

import statistics
import time
from typing import Any


def test_warm_fakes(dags: Any, bigquery: Any, gcs: Any, s3: Any, mysql: Any, postgres: Any, redshift: Any) -> None:
    rows = [{"id": number, "road": f"E{number % 20}", "cars": number * 3} for number in range(1000)]
    tasks, resets = [], []
    for _ in range(21):
        bigquery.load("acme-dwh.roads.counts", rows)
        for database, table in ((mysql, "shop.counts"), (postgres, "public.counts"), (redshift, "public.counts")):
            database.load(table, rows[:10])
        s3.put("s3://lake/key", b"data")
        gcs.put("gs://lake/key", b"data")
        start = time.perf_counter()
        dags["totals"].run()
        ran = time.perf_counter()
        for fake in (bigquery, gcs, s3, mysql, postgres, redshift):
            fake.reset()
        tasks.append(ran - start)
        resets.append(time.perf_counter() - ran)
    print(f"| a BigQuery task that sums 1,000 rows, warm | {statistics.median(tasks) * 1000:.0f} ms |")
    print(f"| resetting all fakes between tests | {statistics.median(resets) * 1000:.1f} ms |")
