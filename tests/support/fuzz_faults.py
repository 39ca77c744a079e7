"""A repository with only schemas, whose DAGs each have one fault that data or a date brings out, and a fixed twin."""

import json
from textwrap import dedent, indent

SCHEMAS = {
    "visits": [
        {"name": "id", "type": "INTEGER", "mode": "REQUIRED"},
        {"name": "page", "type": "STRING"},
        {"name": "status", "type": "STRING"},
        {"name": "clicks", "type": "INTEGER"},
        {"name": "views", "type": "INTEGER"},
        {"name": "day", "type": "DATE"},
        {"name": "tags", "type": "STRING", "mode": "REPEATED"},
        {"name": "device", "type": "RECORD", "fields": [{"name": "os", "type": "STRING"}]},
    ],
    "pages": [{"name": "id", "type": "INTEGER", "mode": "REQUIRED"}, {"name": "page", "type": "STRING"}],
}

_HEAD = """\
from datetime import datetime
from airflow import DAG
from airflow.decorators import task
from airflow.providers.google.cloud.operators.bigquery import BigQueryInsertJobOperator
from google.cloud import bigquery

def sql(text):
    BigQueryInsertJobOperator(task_id="work", configuration={"query": {"query": text, "useLegacySql": False}})

"""
_DIVISION = """
    sql('''CREATE OR REPLACE TABLE `web-1.out.rates` AS SELECT page, SLOT AS rate FROM `web-1.raw.visits`
           WHERE status = 'valid' AND day = '{{ ds }}' ''')
"""
_MERGE = """
    sql('''MERGE `web-1.raw.pages` p USING (SELECT id, SLOT) v ON p.id = v.id
           WHEN MATCHED THEN UPDATE SET page = v.page WHEN NOT MATCHED THEN INSERT (id, page) VALUES (id, page)''')
"""
_NULL = """
    @task
    def work():
        return [SLOT for row in bigquery.Client().query("SELECT page FROM `web-1.raw.visits`").result()]
    work()
"""
_LEAP_DAY = """
    @task
    def work(year_ago):
        return year_ago
    work("{{ SLOT }}")
"""
FAULTS = {
    "division": (_DIVISION, "clicks / views", "SAFE_DIVIDE(clicks, views)"),
    "merge": (_MERGE, "page FROM `web-1.raw.visits`", "MAX(page) AS page FROM `web-1.raw.visits` GROUP BY id"),
    "null": (_NULL, "row.page.upper()", "(row.page or '').upper()"),
    "leap_day": (
        _LEAP_DAY,
        "macros.datetime(logical_date.year - 1, logical_date.month, logical_date.day)",
        "logical_date - macros.timedelta(days=365)",
    ),
}


def dag_source(dag_id, body):
    head = f"with DAG({dag_id!r}, schedule='@daily', start_date=datetime(2022, 1, 1), catchup=False):"
    return _HEAD + head + indent(dedent(body), "    ")


def files():
    found = {f"fixtures/bigquery/web-1/raw/{name}.schema.json": json.dumps(each) for name, each in SCHEMAS.items()}
    for name, (body, faulty, fixed) in FAULTS.items():
        found[f"dags/{name}.py"] = dag_source(name, body.replace("SLOT", faulty))
        found[f"dags/{name}_fixed.py"] = dag_source(f"{name}_fixed", body.replace("SLOT", fixed))
    return found | {"dagtest.toml": ""}
