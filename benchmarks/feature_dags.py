"""The DAGs that time one feature each. SIZE stands for a number."""

from typing import NamedTuple


class Source(NamedTuple):
    imports: str
    body: str


_TASK = "from airflow.decorators import task\n"
_SQL = "from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator"

INSERT_ROWS = Source(
    f"{_TASK}from airflow.providers.HOOK as Hook",
    """
    @task
    def insert():
        hook = Hook()
        hook.run("CREATE TABLE counts (id INT, road VARCHAR(9))", autocommit=True)
        hook.insert_rows("counts", [(number, f"E{number}") for number in range(SIZE)])
        assert hook.get_first("SELECT COUNT(*) FROM counts")[0] == SIZE

    insert()
""",
)
WRITER = Source(
    _SQL,
    """
    sql = "CREATE TABLE IF NOT EXISTS roads.counts_SIZE (road TEXT, cars INT)"
    SQLExecuteQueryOperator(task_id="create", conn_id="postgres_default", sql=sql)
""",
)
READER = Source(
    _SQL,
    """
    sql = "SELECT road, SUM(cars) FROM roads.counts_SIZE GROUP BY road"
    SQLExecuteQueryOperator(task_id="read", conn_id="postgres_default", sql=sql)
""",
)
ASSUMED_TABLES = Source(
    _SQL,
    """
    for number in range(SIZE):
        sql = f"INSERT INTO sums_{number} (road, cars) SELECT road, SUM(cars) FROM counts_{number} GROUP BY road"
        SQLExecuteQueryOperator(task_id=f"sum_{number}", conn_id="mysql_default", sql=sql)
""",
)
HTTP_REQUESTS = Source(
    f"{_TASK}import requests",
    """
    @task
    def fetch():
        for number in range(SIZE):
            assert requests.get(f"https://counts.invalid/roads/{number}").json() == {"cars": 7}

    fetch()
""",
)
SFTP_FILES = Source(
    f"{_TASK}from airflow.providers.sftp.hooks.sftp import SFTPHook",
    """
    @task
    def copy():
        client = SFTPHook().get_conn()
        for number in range(SIZE):
            with client.open(f"/inbox/{number}.csv", "w") as file:
                file.write("E6,7\\n" * 1000)
            with client.open(f"/inbox/{number}.csv") as file:
                assert len(file.read()) == 5000

    copy()
""",
)
AVRO_ROWS = Source(
    f"{_TASK}from google.cloud import bigquery",
    """
    @task
    def copy():
        client, file = bigquery.Client("acme-dwh"), "gs://exports/counts.avro"
        client.query("CREATE TABLE roads.counts AS SELECT id FROM UNNEST(GENERATE_ARRAY(1, SIZE)) id").result()
        client.extract_table("roads.counts", file, job_config=bigquery.ExtractJobConfig(destination_format="AVRO"))
        client.load_table_from_uri(file, "roads.copy", job_config=bigquery.LoadJobConfig(source_format="AVRO"))
        assert client.get_table("roads.copy").num_rows == SIZE

    copy()
""",
)
