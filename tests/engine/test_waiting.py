"""Virtual time, sensors, deferral, and links to other DAGs."""

import pytest
from support.engine import by_name, dag_source, states

DAILY = "schedule='0 4 * * *', catchup=False"
DAY = "2024-03-01"
NOW = "lambda: datetime.now(timezone.utc).strftime('%H:%M')"

DEFERRING = """
from names import *
from airflow.triggers.base import BaseTrigger, StartTriggerArgs, TriggerEvent
import asyncio

class Countdown(BaseTrigger):
    def __init__(self, polls):
        super().__init__()
        self.polls = polls
    def serialize(self):
        return "deferring.Countdown", {"polls": self.polls}
    async def run(self):
        for _ in range(self.polls):
            await asyncio.sleep(60)
        began = datetime.now()
        while self.polls == 5 and datetime.now() - began < timedelta(minutes=5):
            await asyncio.create_task(asyncio.sleep(0))
        yield TriggerEvent({"inverse": 1 / self.polls})

class Defers(BaseOperator):
    def __init__(self, polls, wait=None, **kwargs):
        super().__init__(**kwargs)
        self.polls, self.wait = polls, wait
    def execute(self, context):
        self.defer(trigger=Countdown(self.polls), method_name="done", kwargs={"extra": 1}, timeout=self.wait)
    def done(self, context, event, extra):
        return event["inverse"] + extra

class StartsDeferred(BaseOperator):
    start_from_trigger = True
    start_trigger_args = StartTriggerArgs("deferring.Countdown", "done", {"polls": 2}, {"extra": 0})
    done = Defers.done
"""


def test_sleeps_move_the_clock_of_their_own_branch(bench):
    run = bench.run(
        f"""
        from time import sleep
        import asyncio
        async def both(): await asyncio.gather(asyncio.sleep(600), asyncio.sleep(600))
        first = task(task_id="sleep")(lambda: sleep(7200))()
        first >> task(task_id="await")(lambda: asyncio.run(both()))() >> task(task_id="after")({NOW})()
        task(task_id="beside")({NOW})()
        """,
        DAILY,
        date=DAY,
    )
    assert (by_name(run)["after"].return_value, by_name(run)["beside"].return_value) == ("06:10", "04:00")


@pytest.mark.parametrize("mode", ["poke", "reschedule"])
@pytest.mark.parametrize(
    ("sensor", "state"),
    [
        ("TimeDeltaSensor(task_id='s', delta=timedelta(hours=6), mode=mode)", "success"),
        ("TimeDeltaSensor(task_id='s', delta=timedelta(hours=6), timeout=600, mode=mode)", "failed"),
        ("task.sensor(task_id='s', mode=mode)(lambda said=iter([False, False, True]): next(said))()", "success"),
        ("FileSensor(task_id='s', filepath='/opt/deployed/dags/data.txt', mode=mode)", "success"),
        ("FileSensor(task_id='s', filepath='/srv/absent', mode=mode)", "not_run"),
        ("FileSensor(task_id='s', filepath='/srv/absent', soft_fail=True, timeout=600, mode=mode)", "skipped"),
    ],
)
def test_sensors(bench, sensor, state, mode):
    assert states(bench.run(f"mode = {mode!r}\n{sensor}", DAILY, date=DAY)) == {"s": state}


def test_deferral(bench):
    bench.write("dags/deferring.py", DEFERRING)
    results = by_name(
        bench.run("""
            from deferring import Defers, StartsDeferred
            StartsDeferred(task_id="starts")
            Defers(task_id="fires", polls=4)
            Defers(task_id="spins", polls=5)
            Defers(task_id="crashes", polls=0)
            Defers(task_id="times_out", polls=10**9, wait=timedelta(hours=1))
            Defers(task_id="never", polls=10**9)
        """)
    )
    assert [results[name].return_value for name in ("fires", "starts", "spins")] == [1.25, 0.5, 1.2]
    assert (results["crashes"].failure.type, results["crashes"].failure.location.path) == (
        "ZeroDivisionError",
        "dags/deferring.py",
    )
    assert (results["times_out"].state, results["never"].state) == ("not_run", "not_run")


@pytest.fixture
def target(bench):
    body = "task(task_id='invert')(lambda dag_run: 1 / dag_run.conf['n'])()"
    bench.write("dags/other.py", dag_source(body, "target", DAILY))


@pytest.mark.usefixtures("target")
@pytest.mark.parametrize(
    ("options", "state", "triggered"),
    [
        ("'target', conf={'n': 4}", "success", [("success", 0.25)]),
        ("'target', conf={'n': 4}, wait_for_completion=True", "success", [("success", 0.25)]),
        ("'target', conf={'n': 4}, wait_for_completion=True, deferrable=True", "success", [("success", 0.25)]),
        ("'target', conf={'n': 0}, wait_for_completion=True", "failed", [("failed", None)]),
        ("'target', conf={'m': 4}", "success", [("failed", None)]),
        ("'nobody'", "failed", []),
        ("'elsewhere_export'", "not_run", []),
        ("'d'", "not_run", []),
    ],
)
def test_trigger(bench, options, state, triggered):
    run = bench.run(f"TriggerDagRunOperator(task_id='t', trigger_dag_id={options})")
    assert states(run) == {"t": state}
    assert [(task.state, task.return_value) for other in run.triggered for task in other.tasks] == triggered


@pytest.mark.usefixtures("target")
@pytest.mark.parametrize(("reset", "faults"), [(False, ["t"]), (True, [])])
def test_triggering_one_date_twice(bench, reset, faults):
    options = f"conf={{'n': 1}}, logical_date='{{{{ ds }}}}', reset_dag_run={reset}"
    run = bench.run(f"TriggerDagRunOperator(task_id='t', trigger_dag_id='target', {options})", twice=True)
    assert [fault.task for fault in run.probes[0].faults] == faults


@pytest.mark.usefixtures("target")
@pytest.mark.parametrize(
    ("schedule", "options", "state"),
    [
        ("'0 4 * * *'", "external_task_id='invert'", "success"),
        ("'0 4 * * *'", "deferrable=True", "success"),
        ("'0 6 * * *'", "execution_delta=timedelta(hours=2)", "success"),
        ("'0 6 * * *'", "mode='reschedule'", "failed"),
        ("'0 4 * * *'", "external_task_id='absent'", "failed"),
        ("None", "mode='poke'", "not_run"),
    ],
)
def test_sensor_on_another_dag(bench, schedule, options, state):
    sensor = f"ExternalTaskSensor(task_id='s', external_dag_id='target', {options})"
    run = bench.run(sensor, f"schedule={schedule}", date=DAY)
    assert states(run) == {"s": state}
