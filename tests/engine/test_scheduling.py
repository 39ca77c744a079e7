import pytest
from support.engine import by_name, states
from support.repos import AIRFLOW_3

from dagtest.model.errors import UsageError

OUTCOMES = """
@task
def ok(): return 1
@task
def bad(): raise ValueError("no")
@task
def skip(): raise AirflowSkipException
"""


def test_trigger_rules(bench):
    run = bench.run(
        OUTCOMES
        + """
parents = [ok(), bad(), skip()]
for rule in "all_success all_failed all_done one_success one_failed one_done none_failed none_skipped always".split():
    parents >> EmptyOperator(task_id=rule, trigger_rule=rule)
"""
    )
    assert states(run) == {
        "ok": "success", "bad": "failed", "skip": "skipped", "all_success": "upstream_failed", "all_failed": "skipped",
        "all_done": "success", "one_success": "success", "one_failed": "success", "one_done": "success",
        "none_failed": "upstream_failed", "none_skipped": "skipped", "always": "success",
    }  # fmt: skip


def test_branch_and_short_circuit(bench):
    run = bench.run("""
        a, b, far = (EmptyOperator(task_id=name, trigger_rule="all_done") for name in ("a", "b", "far"))
        join = EmptyOperator(task_id="join", trigger_rule="none_failed_min_one_success")
        task.branch(task_id="pick")(lambda: "a")() >> [a, b] >> join
        join >> task.short_circuit(task_id="stop")(lambda: False)() >> EmptyOperator(task_id="near") >> far
    """)
    assert {name for name, state in states(run).items() if state != "success"} == {"b", "near", "far"}
    assert by_name(run)["pick"].xcom.keys() <= {"return_value"}


def test_teardown_runs_after_a_failure_but_not_after_a_failed_setup(bench):
    run = bench.run(
        OUTCOMES
        + """
for name, setup in (("good", ok), ("broken", bad)):
    first = setup.override(task_id=f"{name}_setup")()
    first >> bad.override(task_id=f"{name}_work")() >> ok.override(task_id=f"{name}_down")().as_teardown(setups=first)
"""
    )
    assert list(states(run).values()) == ["success", "failed", "success", "failed", *["upstream_failed"] * 2]


def test_mapping(bench):
    run = bench.run("""
        @task
        def numbers(): return [1, 2, 3]
        @task
        def add(x, y): return x + y
        @task
        def total(values): return sum(values)
        @task_group
        def group(x): return add.override(task_id="again")(add(x, 1), 1)
        listed = numbers()
        total(add.expand(x=listed, y=[10, 20]))
        total.override(task_id="of_group")(group.expand(x=listed))
        total.override(task_id="zipped").expand(values=listed.zip(listed.map(lambda x: -x)))
        add.override(task_id="nothing").partial(y=1).expand(x=task(task_id="empty")(lambda: [])())
    """)
    results = by_name(run)
    assert results["total"].return_value == 102
    assert results["of_group"].return_value == 12
    assert [results[f"zipped[{index}]"].return_value for index in range(3)] == [0, 0, 0]
    assert results["nothing"].state == "skipped"


def test_a_failure_in_a_mapped_group_stops_only_its_own_instance(bench):
    run = bench.run("""
        @task_group
        def group(x): task(task_id="next")(lambda y: y)(task(task_id="invert")(lambda x: 1 / x)(x))
        group.expand(x=[0, 2])
    """)
    assert list(states(run).values()) == ["failed", "success", "upstream_failed", "success"]


def test_a_mapped_task_with_params_runs_twice(bench):
    body = "task(task_id='t')(lambda x, params: x * params['n']).expand(x=[1, 2])"
    run = bench.run(body, "schedule=None, params={'n': 3}", twice=True)
    assert ([result.return_value for result in run.tasks], run.probes[0].faults) == ([3, 6], [])


def test_fail_fast(bench):
    run = bench.run(OUTCOMES + "bad(); ok()", f"schedule=None, {'fail_fast' if AIRFLOW_3 else 'fail_stop'}=True")
    assert states(run) == {"bad": "failed", "ok": "skipped"}


def test_retries_wait_in_virtual_time(bench):
    (result,) = bench.run(
        """
        @task(retries=3, retry_delay=timedelta(hours=1))
        def flaky(ti=None):
            assert ti.try_number == 3
            return datetime.now(timezone.utc).strftime("%F %H")
        flaky()
        """,
        date="2024-03-01",
    ).tasks
    assert (result.state, result.tries, result.return_value) == ("success", 3, "2024-03-01 02")


def test_callbacks(bench):
    run = bench.run(
        """
        say = lambda word: lambda context: print(word, context["ti"].task_id)
        hooks = {f"on_{kind}_callback": say(kind) for kind in ("execute", "retry", "failure", "success")}
        task(task_id="bad", retries=1, **hooks)(lambda: 1 / 0)()
        task(task_id="ok", on_success_callback=lambda context: context["nonsense"])(lambda: 1)()
        """,
        "schedule=None, on_failure_callback=lambda context: int(context['reason'])",
    )
    said = [line for line in by_name(run)["bad"].log.splitlines() if line.endswith(" bad")]
    assert said == ["execute bad", "retry bad", "execute bad", "failure bad"]
    assert states(run)["ok"] == "success"
    assert [(failure.type, failure.location.line) for failure in run.callback_failures] == [
        ("KeyError", 6),
        ("ValueError", 2),
    ]


CHAIN = """
first = task(task_id="first")(lambda: 1)()
second = task(task_id="second")(lambda x: x + 1)(first)
third = task(task_id="third")(lambda x: x * 10)(second)
third >> task(task_id="alone")(lambda: "fine")()
"""


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ({"tasks": ["alone"]}, {"alone": "fine"}),
        ({"tasks": ["third"], "with_upstream": True}, {"first": 1, "second": 2, "third": 20}),
        ({"tasks": ["third"], "stubs": {"second": 5}}, {"second": 5, "third": 50}),
        ({"tasks": ["third"], "with_upstream": True, "stubs": {"d.sec*": 5}}, {"second": 5, "third": 50}),
    ],
)
def test_part_of_a_dag(bench, request_, expected):
    assert {result.task: result.return_value for result in bench.run(CHAIN, **request_).tasks} == expected


def test_a_task_alone_says_what_it_needs(bench):
    (result,) = bench.run(CHAIN, tasks=["third"]).tasks
    assert result.state == "not_run"
    assert (result.cause, result.reason) == ("upstream", "it needs the value of second")
    assert result.remedy == "use --with-upstream, or --stub second=JSON"


def test_a_misspelt_task_is_refused(bench):
    with pytest.raises(UsageError, match="did you mean 'third'"):
        bench.run(CHAIN, tasks=["thrid"])


def test_stubs(bench):
    run = bench.run(
        """
        crash = lambda: 1 / 0
        task(task_id="use")(lambda x: x + 1)(task(task_id="configured_one")(crash)())
        task(task_id="use_nothing")(lambda x: x + 1)(task(task_id="bare")(crash)())
        task(task_id="each")(lambda x: x).expand(x=task(task_id="listing")(crash)())
        task.branch(task_id="pick")(crash)() >> [EmptyOperator(task_id="a"), EmptyOperator(task_id="b")]
        """,
        stubs={"bare": None, "listing": ["p", "q"], "pick": "b"},
    )
    results = by_name(run)
    assert (results["use"].return_value, results["configured_one"].notes) == (8, ["stubbed"])
    assert (results["use_nothing"].state, results["each[1]"].return_value) == ("not_run", "q")
    assert "--stub bare=JSON" in results["use_nothing"].remedy
    assert (results["a"].state, results["b"].state) == ("skipped", "success")
