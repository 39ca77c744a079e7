"""Which tasks have failed, and which merely could not be run here."""

import pytest
from support.engine import CONNECT, OUTSIDE, Bench, by_name, states
from support.repos import AIRFLOW_3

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
        (python("from google.cloud import absent_service"), "it imports google.cloud.absent_service"),
        (python("__import__('sqlalchemy').create_engine('absent://')"), "SQLAlchemy's absent dialect"),
        ("BashOperator(task_id='t', bash_command='python -c \"import absent\"')", "it imports absent, which"),
        (python("open('/opt/airflow/data/input.csv')"), "it needs data/input.csv, which neither"),
        (python("open('dags/private.json')"), "it needs dags/private.json, which neither"),
        (python("open(os.path.expanduser('~/input.csv'))"), "it needs ~/input.csv"),
        (python("assert os.path.exists('/srv/input.csv'), 'no input'"), "it needs /srv/input.csv"),
        (python("os.listdir('/opt/airflow/data')[0]"), "it needs data/*"),
        (python("Variable.get('absent', None).upper()"), "needs Variable absent"),
        (python("if not os.getenv('TOKEN', ''): raise ValueError('log in')"), "needs the environment variable TOKEN"),
        (python("(context['dag_run'].conf or {})['day']"), "needs a conf"),
        (python("(lambda day: day)(**context['dag_run'].conf)"), "needs a conf"),
        (python("assert 'day' in context['dag_run'].conf"), "needs the conf key 'day'"),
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
    assert reason in f"{first.reason}; {first.remedy}"
    assert first.failure is None
    assert {(result.cause, result.remedy) for result in rest} == {("upstream", "stub that with --stub t")}


@pytest.mark.parametrize(
    ("body", "kind", "line"),
    [
        (python("1 / 0"), "ZeroDivisionError", 5),
        (python("sys.exit(3)"), "SystemExit", 5),
        (python("return object()"), "TypeError", 6),
        (python("import os.nonsense"), "ModuleNotFoundError", 5),
        (python("open('dags/absent.csv')"), "FileNotFoundError", 5),
        (python("open('/opt/airflow/dags/absent.csv')"), "FileNotFoundError", 5),
        (python("open('/tmp/absent.csv')"), "FileNotFoundError", 5),
        (python("os.getenv('DEBUG')\n    len(None)"), "TypeError", 6),
        (python("full = context['dag_run'].conf.get('full')\n    len(None)"), "TypeError", 6),
        ("name = Variable.get('absent')\n" + python("1 / 0"), "ZeroDivisionError", 6),
        ("@task.virtualenv\ndef t():\n    return START\nt()", "NameError", 5),
        (python("Variable.get('absent', 'text').nonsense()"), "AttributeError", 5),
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


def test_a_failed_command_is_quoted(bench):
    (result,) = bench.run("BashOperator(task_id='t', bash_command='echo one; echo two >&2; exit 3')").tasks
    assert result.failure.message == "the command exited with code 3, after printing: two"


def test_a_template_on_a_search_path_that_only_the_deployment_has(bench):
    body = "BashOperator(task_id='t', bash_command='load.sh')"
    folders = ("/srv/scripts", "/opt/airflow/dags")
    runs = [bench.run(body, f"schedule=None, template_searchpath={folder!r}") for folder in folders]
    assert [run.tasks[0].state for run in runs] == ["not_run", "failed"]


def test_a_param_that_is_left_for_the_trigger_form(bench):
    run = bench.run(
        """
        task(task_id="needs")(lambda params: int(params["table"]))()
        task(task_id="other")(lambda: int(""))()
        """,
        "schedule=None, params={'table': ''}",
    )
    assert states(run) == {"needs": "not_run", "other": "failed"}


def test_what_an_earlier_task_did_without_excuses_those_that_read_its_value(bench):
    run = bench.run("""
        @task
        def names():
            try: return Variable.get("absent").split()
            except Exception: return []
        found = names()
        task(task_id="first")(lambda names: names[0])(task(task_id="sort")(lambda names: sorted(names))(found))
        found >> task(task_id="other")(lambda: [][0])()
    """)
    assert states(run) == {"names": "success", "sort": "success", "first": "not_run", "other": "failed"}


def test_a_hook_that_lacks_an_extra(bench):
    run = bench.run("""
        class Hook(BaseHook): conn_type = "google_cloud_platform"
        @task
        def extra():
            assert "client" in Hook.get_connection("ads").extra_dejson, "client not found in extra field"
        extra()
        task(task_id="typo")(lambda: {"a": Hook.get_connection("ads")}["b"])()
    """)
    assert states(run) == {"extra": "not_run", "typo": "failed"}


def test_a_task_that_objects_to_the_fake_databases_name(bench):
    run = bench.run("""
        class Hook(BaseHook): conn_type = "postgres"
        @task
        def guard(name):
            login = Hook.get_connection("warehouse").login
            if login != "etl": raise RuntimeError(f"connected as {login}" if name else "no rows")
        guard(True), guard(False)
    """)
    assert states(run) == {"guard": "not_run", "guard__1": "failed"}
    assert "needs Connection warehouse" in run.tasks[0].reason


def test_an_asset_event_that_cannot_be_stored(bench):
    (result,) = bench.run("""
        made = Asset("s3://lake/made")
        @task(outlets=[made])
        def make(outlet_events): outlet_events[made].extra = {"rows": object()}
        make()
    """).tasks
    assert result.state == "failed"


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


@pytest.mark.parametrize(
    ("schedule", "read", "conf", "state"),
    [
        (None, ".get('n')", {}, "not_run"),
        (None, ".get('n')", {"other": 1}, "failed"),
        (None, "['n']", {"other": 1}, "not_run"),
        ("@daily", "['n']", {}, "failed"),
    ],
)
def test_a_conf_key_excuses_a_run_that_someone_would_give_more(bench, schedule, read, conf, state):
    run = bench.run(python(f"int(context['dag_run'].conf{read})"), f"schedule={schedule!r}", conf=conf)
    assert states(run) == {"t": state}


@pytest.mark.parametrize(("first", "state"), [("pass", "failed"), ("__import__('absent_package')", "not_run")])
def test_a_folder_may_lack_the_files_of_a_task_that_did_not_run(bench, first, state):
    run = bench.run(f"""
        @task
        def prepare():
            os.makedirs("/tmp/years")
            open("/tmp/years/README", "w").close()
            {first}

        @task
        def earliest(): return min(name for name in os.listdir("/tmp/years") if name.isdigit())

        prepare() >> earliest()
    """)
    assert states(run)["earliest"] == state


def test_a_blocked_call_in_a_thread_that_a_coroutine_waits_for(bench):
    run = bench.run(f"""
        from asyncio import gather, get_running_loop, run

        async def download():
            await get_running_loop().run_in_executor(None, eval, {CONNECT!r}, globals())

        async def download_all(): await gather(download())

        @task
        def t(): run(download_all())
        t()
    """)
    assert [(result.state, result.cause) for result in run.tasks] == [("not_run", "outside")]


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
