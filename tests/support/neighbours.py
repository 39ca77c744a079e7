"""DAG files that would disturb each other in one process, each with what it does alone."""

from support.repos import HEADER, write

LOADS, FAILS = "loads", "fails"

# The top-level code, what a task does, and how the file fares alone. Every task succeeds alone.
FILES = {
    "plain": ("", "pass", LOADS),
    "imports_submodule": ("import xmlrpc.client\nLARGEST = xmlrpc.client.MAXINT", "pass", LOADS),
    "lacks_submodule": ("import xmlrpc\nLARGEST = xmlrpc.client.MAXINT", "pass", FAILS),
    "gets_submodule_indirectly": ("import xmlrpc.server\nLARGEST = xmlrpc.client.MAXINT", "pass", LOADS),
    "sets_precision": ("from decimal import getcontext\ngetcontext().prec = 3", "pass", LOADS),
    "needs_precision": ("from decimal import Decimal\nDecimal(1250).quantize(Decimal('0.01'))", "pass", LOADS),
    "patches_in_helper": ("from helper import patch\npatch()", "pass", LOADS),
    "needs_no_patch": ("import json\nassert not hasattr(json, 'PATCHED')", "assert 'PATCHED' not in dir(json)", LOADS),
    "task_patches": ("import json", "assert 'PATCHED' not in dir(json); json.PATCHED = True", LOADS),
    "imports_library": ("import acme_mode\nassert acme_mode.MODE is None", "pass", LOADS),
    "sets_variable_first": (
        "import os\nos.environ['ACME_MODE'] = 'x'\nimport acme_mode\nassert acme_mode.MODE == 'x'",
        "pass",
        LOADS,
    ),
    "hides_library": (
        "import sys\nsys.path.insert(0, __file__.rpartition('/')[0] + '/../own')\nfrom acme_mode import OWN",
        "pass",
        LOADS,
    ),
    "needs_thread": ("import acme_thread\nassert acme_thread.thread.is_alive()", "pass", LOADS),
}
SUPPORT = {
    "repo/dags/helper.py": "import json\ndef patch():\n    json.PATCHED = True\n",
    "repo/own/acme_mode.py": "OWN = True\n",
    "site-packages/acme_mode.py": "import os\nMODE = os.environ.get('ACME_MODE')\n",
    "site-packages/acme_thread.py": (
        "import threading\nthread = threading.Thread(target=threading.Event().wait, daemon=True)\nthread.start()\n"
    ),
}


def new_repository(folder, monkeypatch):
    write(folder, SUPPORT)
    monkeypatch.setenv("PYTHONPATH", str(folder / "site-packages"))
    return folder / "repo"


def arrange(root, names):
    """Leave just these files, named so that they sort in this order. Each has two DAGs."""
    for old in root.glob("dags/*-*.py"):
        old.unlink()
    for place, name in enumerate(names):
        top, body, _ = FILES[name]
        dags = (
            f"for number in '12':\n    with DAG('{name}_' + number, schedule=None):\n"
            f"        @task\n        def t(): {body}\n        t()\n"
        )
        write(root, {f"dags/{place:02}-{name}.py": f"{HEADER}from airflow.decorators import task\n{top}\n{dags}"})


def assert_each_fares_as_alone(names, checked, ran):
    loading = sorted(f"{name}_{number}" for name in names if FILES[name][2] == LOADS for number in "12")
    failing = [name for name in names if FILES[name][2] == FAILS]
    for report in (checked, ran):
        errors = [finding.path for finding in report.findings if finding.rule in ("import-error", "load-crash")]
        assert [path.partition("-")[2].removesuffix(".py") for path in errors] == failing
    assert sorted(dag.dag_id for dag in checked.dags) == loading
    assert sorted((run.dag, run.tasks[0].state) for run in ran.runs) == [(dag, "success") for dag in loading]
