"""What `dagtest run` assumes so as to reach more tasks, and how it says so."""

import pytest
from support.engine import CONNECT, Bench, by_name, states

POD = "type('KubernetesPodOperator', (BaseOperator,), {})"


def test_a_task_that_only_follows_one_that_did_not_run(bench):
    body = f"{POD}(task_id='pod') >> task(task_id='next')(lambda: 1)()"
    pod, following = bench.run(body, assume=True).tasks
    assert (pod.state, pod.cause, pod.operator) == ("not_run", "outside", "KubernetesPodOperator")
    assert (following.state, following.operator) == ("success", "@task")
    assert following.assumed == ["pod did not run, and is taken to succeed"]
    assert [result.cause for result in bench.run(body).tasks] == ["outside", "upstream"]


def test_a_task_that_did_not_run_excuses_only_what_it_may_have_left(bench):
    run = bench.run(
        f"""
        {POD}(task_id="pod") >> [
            task(task_id="file")(lambda: open("/tmp/made-by-the-pod"))(),
            BashOperator(task_id="cat", bash_command="cat /tmp/made-by-the-pod"),
            task(task_id="json")(lambda: __import__("json").loads("["))(),
            BashOperator(task_id="exit", bash_command="exit 1"),
        ]
        """,
        assume=True,
    )
    assert states(run) == {"pod": "not_run", "file": "not_run", "cat": "not_run", "json": "failed", "exit": "failed"}


def test_each_side_of_an_undecided_branch_runs(bench):
    run = bench.run(
        f"""
        @task
        def give_up(): raise ValueError("nothing to load")
        task.branch(task_id="choose")(lambda: {CONNECT})() >> [task(task_id="load")(lambda: 1)(), give_up()]
        dag.get_task("choose") >> task(task_id="broken")(lambda: 1 / 0)()
        """,
        assume=True,
    )
    assert states(run) == {"choose": "not_run", "load": "success", "give_up": "not_run", "broken": "failed"}
    assert by_name(run)["give_up"].cause == "unconfirmed"


@pytest.mark.parametrize(
    ("annotation", "returned", "use", "value"),
    [
        (" -> list[int]", "answer", "sum(x)", 1),
        ("", "{'rows': len(answer)}", "sorted(x)", ["rows"]),
        ("", "answer", "x['file']['count'] * 2", 2),
        ("", "answer", "[each['day'] for each in x]", ["2024-01-01"]),
    ],
)
def test_an_xcom_of_known_shape(bench, annotation, returned, use, value):
    body = f"""
        @task
        def fetch(){annotation}:
            answer = {CONNECT}
            return {returned}
        @task
        def use(x): return {use}
        use(fetch())
    """
    result = bench.run(body, assume=True).tasks[1]
    assert (result.return_value, result.assumed[0]) == (value, "the value of fetch is made up")


def test_an_xcom_that_a_template_takes_apart(bench):
    template = "echo {{ ti.xcom_pull(task_ids='pod')['range'].start }}"
    pod = "type('KubernetesPodOperator', (BaseOperator,), {'execute': lambda self, context: self.result})"
    body = f"{pod}(task_id='pod') >> BashOperator(task_id='use', bash_command={template!r})"
    assert bench.run(body, assume=True).tasks[1].return_value == "1"


def test_an_xcom_of_unknown_shape_and_one_to_expand_over(bench):
    run = bench.run(
        f"""
        @task
        def fetch(): return {CONNECT}
        @task
        def keep(x): return x
        @task
        def each(item): return item["count"] - 1
        answer = fetch()
        keep(answer)
        each.expand(item=answer)
        """,
        assume=True,
    )
    results = by_name(run)
    assert (results["keep"].cause, results["each[0]"].return_value) == ("upstream", 0)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("Variable.get('api_url')", "https://dagtest-unknown.invalid/dagtest-unknown-api-url"),
        ("int(Variable.get('batch')) + 1", 2),
        ("int(os.environ['SMTP_PORT'])", 8080),
        ("Variable.get('lake_bucket')", "dagtest-unknown-lake-bucket"),
        ("Variable.get('job', deserialize_json=True)['retry']['count'] * 3", 3),
        ("__import__('json').loads(Variable.get('job'))['day']", "2024-01-01"),
        ("BaseHook.get_connection('crm').extra_dejson['host']", "dagtest-unknown.invalid"),
    ],
)
def test_a_value_is_shaped_by_its_name_and_use(bench, expression, value):
    (result,) = bench.run(f"@task\ndef t():\n    return {expression}\nt()", assume=True).tasks
    assert (result.state, result.return_value) == ("success", value)
    assert result.assumed[0].endswith("has a made-up value")


def test_an_error_on_a_made_up_value_is_kept(bench):
    body = "@task\ndef t(x): return x.split('/')[3]\nt(task(task_id='a')(lambda: Variable.get('absent'))())"
    result = bench.run(body, assume=True).tasks[1]
    assert (result.state, result.cause, result.failure) == ("not_run", "unconfirmed", None)
    assert (result.error.type, result.error.path, result.error.line) == ("IndexError", "dags/d.py", 4)


def test_a_virtualenv_runs_whatever_its_pins(bench):
    body = "@task.virtualenv(requirements=['msgspec==0.0.1'])\ndef t():\n    import {}\n    return 2\nt()"
    (ran,), (lacking,) = (bench.run(body.format(name), assume=True).tasks for name in ("msgspec", "absent"))
    assert (ran.return_value, ran.assumed) == (2, ["ran with the packages installed here, in place of msgspec==0.0.1"])
    assert (lacking.cause, lacking.error.line) == ("missing", 5)


def test_stubs_for_a_class_and_a_program_write(tmp_path):
    settings = """
        stubs."operator:KubernetesPodOperator" = "done"
        stub-writes."program:exporter".s3."lake/out.csv" = "id"
    """
    with Bench(tmp_path, settings=settings) as bench:
        pod, export = bench.run(f"""
            {POD}(task_id="pod") >> BashOperator(task_id="export", bash_command="exporter --all && echo ok")
        """).tasks
        assert (pod.stubbed, pod.return_value) == (True, "done")
        assert (export.stubbed, export.return_value, bench.fakes.object("s3://lake/out.csv")) == (True, "ok", b"id")
