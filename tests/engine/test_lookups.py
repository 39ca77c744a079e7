"""The Variables, connections and services that a file or a template asks for."""

import sys

import pytest
from support.engine import CONNECT, OUTSIDE, dag_source

from dagtest.model.findings import Location
from dagtest.model.sql import MADE_UP


@pytest.mark.parametrize(
    ("expression", "value", "missing"),
    [
        ("Variable.get('colour')", "red", []),
        ("Variable.get('absent', 'fallback')", "fallback", []),
        ("Variable.get('absent')", MADE_UP, ["absent"]),
        ("Variable.get('absent', deserialize_json=True)['a'].get('b')[0]", MADE_UP, ["absent"]),
        ("os.environ['UNSET_HERE']", MADE_UP, ["UNSET_HERE"]),
        ("os.getenv('UNSET_HERE')", None, []),
        ("BaseHook.get_connection('shop').schema", "s", []),
        ("BaseHook.get_connection('crm').host", MADE_UP, ["crm"]),
    ],
)
def test_lookups_while_parsing(bench, expression, value, missing):
    loaded = bench.load(dag_source(f"value = {expression}"))
    assert (loaded.module.value, [lookup.key for lookup in loaded.missing]) == (value, missing)
    assert [lookup.stack for lookup in loaded.lookups] == [(Location("dags/d.py", 3),)]


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("int(Variable.get('absent'))", "Variable absent has a made-up value; add it to fixtures/variables.json"),
        ("int(os.getenv('N'))", "needs the environment variable N; give it under environ or dotenv in the settings"),
        (
            "assert Variable.get('zone', 'x') != 'x', 'set zone'",
            "needs Variable zone; add it to fixtures/variables.json",
        ),
        (
            "raise OSError('Environment variable SLACK_CHANNEL not set')",
            "needs the environment variable SLACK_CHANNEL; give it under environ or dotenv in the settings",
        ),
        ("__import__('subprocess').run(['no-such-tool'])", "it starts no-such-tool, which is not installed here"),
        ("open('/srv/a.yml')", "it needs /srv/a.yml, which is not on this machine; map its folder under deploy-paths"),
        (CONNECT, f"while it is parsed, it connects to {OUTSIDE}; move that call into a task"),
    ],
)
def test_what_is_lacking_here_breaks_no_dag(bench, statement, reason):
    loaded = bench.load(dag_source(statement))
    gap = loaded.not_checked
    assert (loaded.errors, gap.line, gap.error.line) == ([], 3, 3)
    assert reason in f"{gap.reason}; {gap.remedy}"


def test_a_file_that_does_without_a_variable(bench):
    loaded = bench.load(dag_source("try: n = Variable.get('absent')\nexcept Exception: n = '2'\nn = int(n)"))
    assert (loaded.module.n, loaded.missing, loaded.not_checked) == (2, [], None)


def test_each_importer_of_a_helper_learns_what_it_lacked(bench):
    bench.write("dags/shared.py", "from names import *\nBUCKET = Variable.get('absent')")
    for index, path in enumerate(("dags/one.py", "dags/two.py")):
        assert [lookup.key for lookup in bench.load("import shared", path, fresh=not index).missing] == ["absent"]
    assert bench.load("import os", "dags/three.py", fresh=False).missing == []
    assert sys.modules["shared"] is bench.load(None, "dags/one.py", fresh=False).module.shared


def test_template_context(bench):
    template = (
        "{{ ds }} {{ var.value.colour }} {{ var.json.absent.key }} {{ conn.shop.host }} {{ params.who }} "
        "{{ dag_run.conf['key'] }} {{ ti.xcom_pull(task_ids='other') }} {{ prev_start_date_success }}"
    )
    loaded = bench.load(dag_source(f"BashOperator(task_id='t', bash_command={template!r}, params={{'who': Param()}})"))
    (dag,), lookups = loaded.dags, []
    options = {"conf": {"key": "given"}, "xcom_pull": lambda task_ids: f"<{task_ids}>", "lookups": lookups}

    def render():
        plan = bench.session.plan(dag, "2024-03-01")
        with bench.session.template_context(dag, dag.tasks[0], plan, **options) as context:
            context["task"].render_template_fields(context)
            return context["task"].bash_command

    assert bench.call(render) == f"2024-03-01 red {MADE_UP} db.example.com {MADE_UP} given <other> None"
    assert [(lookup.key, lookup.missing) for lookup in lookups] == [
        ("colour", False),
        ("absent", True),
        ("shop", False),
    ]
    assert dag.tasks[0].bash_command == template
