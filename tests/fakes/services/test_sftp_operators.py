"""The SFTP provider's hook, operators and sensor, and the transfers to S3 and GCS, unmodified."""

from importlib.util import find_spec

import pytest
from support.repos import write

from dagtest.api import Workspace
from dagtest.model.runs import RunRequest
from dagtest.repo.settings import load_settings

pytestmark = pytest.mark.skipif(not find_spec("airflow.providers.sftp"), reason="needs the SFTP provider")

DAG = """
    from airflow import DAG
    from airflow.decorators import task
    from airflow.providers.amazon.aws.transfers.s3_to_sftp import S3ToSFTPOperator
    from airflow.providers.amazon.aws.transfers.sftp_to_s3 import SFTPToS3Operator
    from airflow.providers.google.cloud.transfers.gcs_to_sftp import GCSToSFTPOperator
    from airflow.providers.google.cloud.transfers.sftp_to_gcs import SFTPToGCSOperator
    from airflow.providers.sftp.hooks.sftp import SFTPHook
    from airflow.providers.sftp.operators.sftp import SFTPOperator
    from airflow.providers.sftp.sensors.sftp import SFTPSensor
    from airflow.providers.ssh.operators.ssh import SSHOperator

    @task
    def listing():
        hook = SFTPHook("shop")
        return sorted(hook.get_tree_map("/")[0]), hook.path_exists("/csv")

    bank, shop = {"sftp_conn_id": "bank"}, {"sftp_conn_id": "shop"}
    with DAG("d", schedule=None):
        (
            SFTPSensor(task_id="sensor", path="/in", file_pattern="*.csv", **bank)
            >> SFTPSensor(task_id="deferred", path="/in/a.csv", deferrable=True, **bank)
            >> SFTPOperator(task_id="get", ssh_conn_id="bank", operation="get", remote_host="localhost",
                            remote_filepath="/in/a.csv", local_filepath="a.csv")
            >> SFTPOperator(task_id="put", ssh_conn_id="shop", local_filepath="a.csv",
                            remote_filepath="/csv/new/a.csv", create_intermediate_dirs=True)
            >> SFTPToS3Operator(task_id="to_s3", sftp_path="/in/a.csv", s3_bucket="lake", s3_key="a", **bank)
            >> S3ToSFTPOperator(task_id="from_s3", sftp_path="/s3/a", s3_bucket="lake", s3_key="a", **shop)
            >> SFTPToGCSOperator(task_id="to_gcs", source_path="/in/*.csv", destination_bucket="lake",
                                 destination_path="all", move_object=True, **bank)
            >> GCSToSFTPOperator(task_id="from_gcs", source_bucket="lake", source_object="all/*",
                                 destination_path="/gcs", **shop)
            >> listing()
        )
        SFTPSensor(task_id="absent", path="/in/b.csv", **bank)
        SSHOperator(task_id="command", ssh_conn_id="bank", command="true")
"""


def test_the_providers_tasks(tmp_path):
    connections = "bank: {conn_type: sftp, host: localhost, login: me, extra: {key_file: /run/secrets/key}}"
    files = {"dags/d.py": DAG, "fixtures/sftp/bank/in/a.csv": "1", "fixtures/connections.yml": connections}
    with Workspace(load_settings(write(tmp_path, files))) as workspace:
        report = workspace.run([], RunRequest(env="default"))
    tasks = {task.task: task for task in report.runs[0].tasks}
    stopped = {name: task.state for name, task in tasks.items() if task.state != "success"}
    assert stopped == {"absent": "not_run", "command": "not_run"}
    assert "sftp://bank/in/b.csv" in tasks["absent"].reason
    assert "runs a command on the SSH host of the connection bank" in tasks["command"].reason
    assert tasks["listing"].return_value == [["/csv/new/a.csv", "/gcs/all/a.csv", "/s3/a"], True]
    assert ("sftp://bank/in/a.csv", "drop") in [(touch.uri, touch.mode) for touch in tasks["to_gcs"].touches]
