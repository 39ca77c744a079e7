"""A gap excuses only what it could have caused, and what it did cause is never a failure."""

import random

import pytest
from support.engine import CONNECT, by_name, dag_source
from support.gaps import BUGS, GAPS, NOISE, USES, tasks_of


def run_all(bench, bodies, **request):
    return bench.run(tasks_of(bodies), **request).tasks


@pytest.mark.parametrize("assume", [False, True])
@pytest.mark.parametrize("gap", GAPS)
def test_no_gap_excuses_an_unrelated_bug(bench, gap, assume):
    noise = random.Random(gap).choices(NOISE, k=len(BUGS))
    results = run_all(bench, map("\n".join, zip([GAPS[gap]] * len(BUGS), noise, BUGS, strict=True)), assume=assume)
    assert [(result.state, result.error.type) for result in results] == [("failed", kind) for kind in BUGS.values()]


@pytest.mark.parametrize("gap", GAPS)
def test_what_a_gap_causes_is_no_failure(bench, gap):
    results = run_all(bench, [f"{GAPS[gap]}\n{use}" for use in USES])
    assert [(result.state, bool(result.error)) for result in results] == [("not_run", True)] * len(USES)


@pytest.mark.parametrize("bug", BUGS)
def test_nor_do_other_tasks_and_callbacks(bench, bug):
    run = bench.run(
        f"""
        def helper(n): return 1 / n
        owner = Variable.get("absent")
        @task(on_failure_callback=lambda context: {CONNECT}, owner=owner)
        def t(made_up, params):
            {bug}
        @task
        def fetch() -> list[str]: return {CONNECT}
        task(task_id="other")(lambda params: params["n"])()
        @task
        def lacks(): return Variable.get("absent_too")
        t(lacks())
        fetch()
        """,
        "schedule=None, params={'n': Param(type='integer'), 'blank': ''}",
        assume=True,
    )
    assert (by_name(run)["t"].state, by_name(run)["t"].error.type) == ("failed", BUGS[bug])


def test_an_error_that_hides_a_blocked_call(bench):
    (result,) = run_all(bench, [f"try:\n    {CONNECT}\n    rows = []\nexcept Exception:\n    pass\nreturn rows"])
    assert (result.state, result.cause, result.error.type) == ("not_run", "outside", "UnboundLocalError")


@pytest.mark.parametrize(
    ("source", "is_error"),
    [
        ("owner = Variable.get('absent')\nBashOperator(task_id=owner, bash_comand='x')", True),
        ("owner = Variable.get('absent')\nEmptyOperator(task_id='t', owner=owner, trigger_rule='never')", True),
        ("EmptyOperator(task_id='t', retries=Variable.get('absent'))", False),
        ("BashOperator(task_id='t', **Variable.get('absent', deserialize_json=True))", False),
        ("if Variable.get('absent') == 'prod':\n    size = 1\nprint(size)", False),
    ],
)
def test_while_loading(bench, source, is_error):
    loaded = bench.load(dag_source(source))
    assert (bool(loaded.errors), loaded.not_checked is None) == (is_error, is_error)


@pytest.mark.parametrize(("arguments", "state"), [("{}", "failed"), ("{'ds': account}", "not_run")])
def test_a_blank_in_a_factory_reaches_a_function_only_as_an_argument(bench, arguments, state):
    run = bench.run(
        f"""
        def work(ds):
            assert ds == "never"
        def build():
            account = "ABSENT" in os.environ
            PythonOperator(task_id="t", python_callable=work, doc=str(account), op_kwargs={arguments})
        build()
        """
    )
    assert by_name(run)["t"].state == state
