"""What task code finds around it."""

import os
import time
from datetime import datetime, timezone
from traceback import walk_tb

import pytest
from support.engine import by_name, dag_source, states, values
from support.repos import AIRFLOW_3, VERSION

EVENTS = "triggering_asset_events" if AIRFLOW_3 else "triggering_dataset_events"


def test_xcoms_pass_through_serialisation(bench):
    run = bench.run("""
        @task(multiple_outputs=True)
        def make(): return {"when": START, "keys": {1: 2}}
        task(task_id="use")(lambda keys: list(keys))(make()["keys"])
    """)
    assert by_name(run)["make"].xcom["when"] == datetime(2024, 1, 1, tzinfo=timezone.utc)
    assert values(run)["use"] == ["1"]


def test_variables(bench):
    body = """
        parsed = Variable.get("sizes", deserialize_json=True)["small"]
        first = task(task_id="read")(lambda: [parsed, Variable.get("colour")])()
        second = task(task_id="write")(lambda: Variable.set("colour", "blue"))()
        first >> second >> BashOperator(task_id="again", bash_command="echo {{ var.value.colour }}")
    """
    assert values(bench.run(body)) == {"read": [1, "red"], "write": None, "again": "blue"}
    assert values(bench.run(body, variables={"colour": "green", "sizes": {"small": 2}}))["read"] == [2, "green"]


def test_tasks_do_not_share_their_files_variables(bench):
    bench.write("dags/spy.py", "calls = []")
    run = bench.run("""
        from spy import calls
        rows, total = [], 0
        @task
        def add():
            global total
            total += 1
            rows.append(1)
            calls.append(1)
        add() >> task(task_id="read")(lambda: [rows, total, calls])()
    """)
    assert values(run)["read"] == [[], 0, []]


def test_assets(bench):
    run = bench.run(
        f"""
        made = Asset("s3://lake/made")
        @task(outlets=[made])
        def make(outlet_events): outlet_events[made].extra = {{"rows": 3}}
        @task(inlets=[made])
        def read(inlet_events): return inlet_events[made][-1].extra
        make() >> read()
        task(task_id="count")(lambda {EVENTS}: [len(events) for events in {EVENTS}.values()])()
        task(task_id="content")(lambda {EVENTS}: [events[0].extra["path"] for events in {EVENTS}.values()])()
        """,
        "schedule=[Asset('s3://lake/awaited')]",
    )
    results = by_name(run)
    assert (results["read"].return_value, results["count"].return_value) == ({"rows": 3}, [1])
    assert results["content"].state == "not_run"


@pytest.mark.skipif(VERSION == (3, 0), reason="Airflow 3.0 does not connect a virtualenv to the supervisor")
def test_virtualenv_task(bench):
    module = "airflow.sdk" if AIRFLOW_3 else "airflow.models"
    run = bench.run(f"""
        @task.virtualenv(requirements=["msgspec"])
        def apart(x):
            import os, time
            time.sleep(3600)
            from {module} import Variable
            return [x, Variable.get("colour"), os.getpid()]
        apart(2)
    """)
    *passed, pid = values(run)["apart"]
    assert passed == [2, "red"]
    assert pid != os.getpid()


def test_a_test_can_patch_task_code_between_runs(bench, monkeypatch):
    bench.write("dags/prices.py", "def price(): return 1")
    dag = bench.load(dag_source("import prices\ntask(task_id='t')(lambda: prices.price())()")).dags[0]
    monkeypatch.setattr("prices.price", lambda: 2)
    assert values(bench.run_dag(dag, variables={"unrelated": "x"})) == {"t": 2}


def test_a_task_cannot_spoil_the_next(bench):
    run = bench.run("""
        import logging
        @task(retries=1)
        def vandal():
            logging.basicConfig(force=True, level="ERROR")
            os.chdir("dags")
            sys.stdout.close()
            raise ValueError
        task(task_id="next", trigger_rule="all_done")(lambda: logging.info(os.path.isdir("dags")))() << vandal()
    """)
    assert by_name(run)["next"].log.startswith("True\n")


def test_what_a_task_leaves_in_the_background_is_ended(bench):
    run = bench.run("""
        import psutil
        @task
        def await_its_end(pid):
            try:
                while psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE: pass
            except psutil.NoSuchProcess: pass
        await_its_end(BashOperator(task_id="start", bash_command="tail -f /dev/null >/dev/null 2>&1 & echo $!").output)
    """)
    assert states(run) == {"start": "success", "await_its_end": "success"}


def test_pdb_opens_at_the_failure(bench, monkeypatch):
    traces = []
    monkeypatch.setattr("pdb.post_mortem", traces.append)
    bench.run("task(task_id='ok')(lambda: 1)(); task(task_id='bad')(lambda n=0: 1 / n)()", pdb=True)
    assert [list(walk_tb(trace))[-1][0].f_locals for trace in traces] == [{"n": 0}]


def test_a_run_leaves_the_process_as_it_was(bench):
    before, began = (dict(os.environ), time.sleep, time.monotonic), time.time()
    run = bench.run(
        "task(task_id='a')(lambda: os.environ.update(LEAK='1'))() >> task(task_id='b')(lambda: os.environ['LEAK'])()",
        date="2020-01-01",
    )
    assert states(run) == {"a": "success", "b": "not_run"}
    assert (dict(os.environ), time.sleep, time.monotonic) == before
    assert time.time() >= began


def test_the_log_holds_prints_records_and_programs(bench):
    (result,) = bench.run("""
        @task
        def t(task=None):
            print("printed")
            __import__("logging").getLogger("mine").info("logged %d", 1)
            task.log.warning("warned %s", "once")
            os.system("echo from a program >&2")
            raise ValueError("no")
        t()
    """).tasks
    assert result.log == "printed\nlogged 1\nWARNING: warned once\nfrom a program\n"
    assert (result.reason, result.failure.message) == ("ValueError: no", "no")
