"""Which tasks have failed, and which merely could not be run here."""

import pytest
from support.engine import AIRFLOW_3, CONNECT, OUTSIDE, Bench, by_name, states

from dagtest.model.errors import UsageError


def python(statement, options=""):
    return f"@task({options})\ndef t(**context):\n    {statement}\nt()"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (python("Variable.get('absent')"), "needs Variable absent; add it to fixtures/variables.json"),
        ("BashOperator(task_id='t', bash_command='echo {{ var.value.absent }}')", "needs Variable absent"),
        (python("BaseHook.get_connection('crm')"), "needs Connection crm"),
        (python("os.environ['API_HOST']"), "needs the environment variable API_HOST"),
        (python("BaseHook.get_connection('aws_lake').extra_dejson['bucket']"), "needs Connection aws_lake"),
        (python(CONNECT), f"it connects to {OUTSIDE}; stub it with --stub t"),
        (python(f"with __import__('contextlib').suppress(Exception): {CONNECT}"), f"it connects to {OUTSIDE}"),
        (python("import a_package_from_production"), "it imports a_package_from_production, which is not installed"),
        (python("__import__('subprocess').run(['no-such-tool'])"), "it starts no-such-tool, which is not installed"),
        (
            "BashOperator(task_id='t', bash_command='no-such-tool run')",
            "it starts no-such-tool, which is not installed",
        ),
        (python("open('/srv/landing/input.csv')"), "it needs /srv/landing/input.csv"),
        (python("context['dag_run'].conf['account']"), "needs the conf key 'account'"),
        ("BashOperator(task_id='t', bash_command='echo {{ dag_run.conf.account }}')", "needs the conf key 'account'"),
        (python("pass", "params={'who': Param(type='string')}"), "needs a value for the Param 'who'"),
        (python("while True: time.sleep(60)"), "never happens"),
        ("task.virtualenv(task_id='t', requirements=['absent-package==1'])(chain)()", "needs absent-package==1"),
        ("task.external_python(task_id='t', python='/srv/venv/bin/python')(chain)()", "it starts /srv/venv/bin/python"),
        (
            "type('KubernetesPodOperator', (BaseOperator,), {})(task_id='t')",
            "pod",
        ),
    ],
)
def test_not_run(bench, body, reason):
    run = bench.run(f"{body}\ndag.get_task('t') >> EmptyOperator(task_id='a') >> EmptyOperator(task_id='b')")
    first, *rest = run.tasks
    assert set(states(run).values()) == {"not_run"}
    assert reason in first.reason
    assert first.failure is None
    assert {result.reason for result in rest} == {"it depends on t, which was not run; stub that with --stub t"}


@pytest.mark.parametrize(
    ("body", "kind", "line"),
    [
        (python("1 / 0"), "ZeroDivisionError", 5),
        (python("sys.exit(3)"), "SystemExit", 5),
        (python("return object()"), "TypeError", 6),
        (python("import os.nonsense"), "ModuleNotFoundError", 5),
        (python("open('dags/absent.csv')"), "FileNotFoundError", 5),
        (python("Variable.get('absent', None).upper()"), "AttributeError", 5),
        (python("time.sleep(61)", "execution_timeout=timedelta(minutes=1)"), "AirflowTaskTimeout", 5),
        (python("1 / 0", f"on_failure_callback=lambda context: {CONNECT}"), "ZeroDivisionError", 5),
        (python("1 / 0", "retries=1000, email='team@example.com'"), "ZeroDivisionError", 5),
        ("BashOperator(task_id='t', bash_command='cat dags/absent.csv')", "AirflowException", 3),
        ("BashOperator(task_id='t', bash_command='printf %090000d 1; exit 1')", "AirflowException", 3),
        ("BashOperator(task_id='t', bash_command='exit 2')", "AirflowException", 3),
        ("BashOperator(task_id='t', bash_command='echo {{ nonsense }}')", "UndefinedError", 3),
    ],
)
def test_failed(bench, body, kind, line):
    (result,) = bench.run(body).tasks
    assert result.state == "failed"
    assert (result.failure.type, result.failure.location.path, result.failure.location.line) == (
        kind,
        "dags/d.py",
        line,
    )
    assert "site-packages" not in result.failure.traceback


def test_a_blocked_callback_leaves_the_task_passed(bench):
    run = bench.run(python("pass", f"on_success_callback=lambda context: {CONNECT}"))
    assert (run.tasks[0].state, run.callback_failures) == ("success", [])
    assert run.tasks[0].notes == [f"the callback <lambda> was not run: it connects to {OUTSIDE}"]


def test_a_made_up_variable_stops_only_the_tasks_that_hold_it(bench):
    run = bench.run("""
        bucket = Variable.get("absent")
        BashOperator(task_id="argument", bash_command=f"echo {bucket}")
        task(task_id="closure")(lambda: bucket)()
        task(task_id="free")(lambda: 1)()
    """)
    assert states(run) == {"argument": "not_run", "closure": "not_run", "free": "success"}


def test_an_optional_conf_key_excuses_only_a_run_without_conf(bench):
    body = python("context['dag_run'].conf.get('debug'); 1 / 0")
    assert [bench.run(body, conf=conf).tasks[0].state for conf in ({}, {"other": 1})] == ["not_run", "failed"]


def test_required_params(bench):
    params = "params={'a': Param(type='string', examples=['x']), 'n': Param(type='integer', minimum=0)}"
    body = "task(task_id='a')(lambda params: params['a'])(); task(task_id='n')(lambda params: 1 / params['n'])()"
    results = by_name(bench.run(body, f"schedule=None, {params}"))
    assert (results["a"].return_value, results["n"].state) == ("x", "not_run")
    assert states(bench.run(body, f"schedule=None, {params}", conf={"n": 0}))["n"] == "failed"
    with pytest.raises(UsageError, match="the Param 'n' of d does not allow -1"):
        bench.run(body, f"schedule=None, {params}", conf={"n": -1})


def test_a_required_param_of_the_dag_that_nothing_suggests(bench):
    (result,) = bench.run(python("pass"), "schedule=None, params={'who': Param(type='string')}").tasks
    assert (result.state, result.reason.partition(";")[0]) == ("not_run", "needs a value for the Param 'who'")


def test_the_metadata_database(bench):
    (result,) = bench.run(python("from airflow.models import DagRun; return len(DagRun.find(dag_id='d'))")).tasks
    assert (result.state, result.return_value) == (("failed", None) if AIRFLOW_3 else ("success", 1))


@pytest.mark.skipif(AIRFLOW_3, reason="only Airflow 2 lets tasks query its database")
@pytest.mark.parametrize(
    ("statement", "state"),
    [
        ("__import__('airflow').models.DagRun.find(dag_id='other')[-1]", "not_run"),
        ("context['ti'].xcom_push('k', context['dag_run'].get_task_instances()[0].state); 1 / 0", "failed"),
    ],
)
def test_history_that_the_database_lacks(bench, statement, state):
    assert states(bench.run(python(statement))) == {"t": state}


def test_the_log_holds_prints_records_and_programs_with_secrets_masked(bench):
    (result,) = bench.run("""
        @task
        def t(task=None):
            token = Variable.get("api_token")
            print("printed", token)
            __import__("logging").getLogger("mine").info("logged %d", 1)
            task.log.warning("warned %s", "once")
            os.system("echo from a program >&2")
            raise ValueError(token)
        t()
    """).tasks
    assert result.log == "printed ***\nlogged 1\nWARNING: warned once\nfrom a program\n"
    assert (result.reason, result.failure.message) == ("ValueError: ***", "***")


def test_the_time_limit(tmp_path):
    with Bench(tmp_path, settings="limits.task-seconds = 0.2") as bench:
        run = bench.run("""
            @task(retries=2)
            def loop():
                while True: pass
            loop()
            BashOperator(task_id="program", bash_command="while true; do :; done")
        """)
    assert {result.reason.partition(": ")[2] for result in run.tasks} == {
        "it was still running after 0.2 s, the limit in limits.task-seconds"
    }
