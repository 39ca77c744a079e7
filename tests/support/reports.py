"""Reports made of plain data."""

from datetime import datetime, timezone

from dagtest.model.dags import DagFacts, Link, Task
from dagtest.model.findings import Detail, Finding, Location, NotChecked, Severity
from dagtest.model.report import Report, RuleInfo
from dagtest.model.runs import DagRun, Failure, TableSample, TaskResult, Touch
from dagtest.model.sql import SqlText
from dagtest.model.tables import Access

HOSTILE = (
    "<img src=x onerror=\"document.title='owned'\"></script></details>'&amp; [a](http://b.test) **c** ``` | ]]>"
    " 100%0A\n::error::d\r::stop-commands::e\x1b[2J\x9b\x00\u202e\udcff ##[bold]$style å\\"
)


def task(name, *upstream, sql=None, reads=(), writes=(), triggers=None, **fields):
    here = Location("dags/a.py", 5)
    return Task(
        task_id=name,
        dag_id="",
        env="",
        operator="airflow.BashOperator",
        location=here,
        upstream=list(upstream),
        sql=[SqlText(text=sql, dialect="bigquery")] if sql else [],
        declared=[Access(uri, "read") for uri in reads] + [Access(uri, "replace") for uri in writes],
        **{"links": [Link(kind="trigger", dag_id=triggers, location=here)] if triggers else [], **fields},
    )


def dag(name, *tasks, env="STM", **fields):
    for each in tasks:
        each.dag_id, each.env = name, env
    return DagFacts(
        dag_id=name, env=env, path=f"dags/{name}.py", location=Location("dags/a.py"), tasks=[*tasks], **fields
    )


def finding(**fields):
    defaults = {"rule": "some-rule", "severity": Severity.ERROR, "message": "it is wrong", "path": "dags/a.py"}
    return Finding(**defaults | fields)


def check_report(*dags, **fields):
    files, envs = sorted({each.path for each in dags}), list(dict.fromkeys(each.env for each in dags))
    return Report(**{"files": files, "envs": envs, "dags": list(dags)} | fields)


def run_report():
    """One task of each state."""
    failure = Failure(type="BadRequest", message="division by zero", location=Location("dags/a.py", 9), traceback="1/0")
    results = [
        TaskResult(
            task="export",
            state="success",
            seconds=0.031,
            log="exported",
            touches=[Touch("mysql://prod.nps", "read", 2), Touch("s3://exports/nps.csv", "replace", 2)],
        ),
        TaskResult(task="load", state="success", seconds=0.018, touches=[Touch("redshift://a.nps", "modify", 3, 1, 1)]),
        TaskResult(task="notify", state="not_run", reason="it calls an HTTP service"),
        TaskResult(task="score", state="failed", failure=failure, sql=["SELECT 1", "SELECT 1 / 0"], log="scoring"),
        TaskResult(task="send", state="upstream_failed"),
        TaskResult(task="spare", state="skipped"),
    ]
    sample = TableSample("redshift://a.nps", ["id", "score"], [[1, 9], [2, None]], 3)
    date = datetime(2023, 4, 20, tzinfo=timezone.utc)
    tasks = [task("export"), task("load", "export"), task("notify", "load"), task("score", "load")]
    return check_report(
        dag("a", *tasks, task("send", "score"), task("spare", "export")),
        runs=[DagRun(dag="a", env="STM", path="dags/a.py", date=date, tasks=results, samples=[sample])],
        findings=[finding(rule="task-failed", message="division by zero", line=9, dag="a", task="score")],
        not_checked=[NotChecked("it calls an HTTP service", "dags/a.py", 7, "a", "notify")],
    )


def hostile_report():
    """The hostile text in every place that a user's text reaches."""
    text, uri = HOSTILE, f"s3://b/{HOSTILE}"
    failure = Failure(type=text, message=text, location=Location(text, 1), traceback=text)
    results = [
        TaskResult(task=text, state="failed", failure=failure, log=text, sql=[text], return_value={text: text}),
        TaskResult(task="__proto__", state="success", touches=[Touch(uri, "append", 1, 1)], notes=[text]),
    ]
    sample = TableSample(uri, [text], [[text]], 1)
    first = task(text, sql=text, writes=[uri], triggers=f"{text}!", rendered={text: text})
    places = {"path": text, "line": 1, "column": 3, "dag": text, "task": text, "affects": [f"{text}!"]}
    return check_report(
        dag(text, first, task("__proto__", text), schedule=text),
        before=[dag(text, task(text, sql="SELECT 1"))],
        runs=[DagRun(dag=text, env="STM", path=text, tasks=results, samples=[sample], shown=[sample])],
        findings=[finding(message=text, help=text, excerpt=text, details=[Detail(text, text)], **places)],
        not_checked=[NotChecked(text, text, 2)],
        rules=[RuleInfo("some-rule", Severity.ERROR, "Something is wrong.\n\n    Fix it.")],
    )
