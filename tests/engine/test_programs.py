"""Whose fault it is when a program fails. Its output has no say."""

import pytest

SCRIPTS = {
    "dags/broken.py": "import sys\nprint(1 / (len(sys.argv) - 1))",
    "dags/needs_key.py": "import os\nos.environ['API_KEY']",
    "dags/inner.sh": "set -e\nno-such-tool\necho done",
}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("echo 'Could not resolve host: x'; exit 1", None),
        ("echo 'x: command not found'; false", None),
        ("if [ 1 ]; then", None),
        ("python /opt/deployed/dags/broken.py", None),
        ("python -c 'pass' && cat dags/absent.csv", None),
        ("no-such-tool 2> /dev/null; echo fine", "outside"),
        ("no-such-tool | grep x", "outside"),
        ("bash /opt/deployed/dags/inner.sh ", "outside"),
        ("python /opt/deployed/dags/needs_key.py", "missing"),
        ('[ -z "$TOKEN" ] && exit 1', "missing"),
        ("test -f /srv/input.csv || exit 1", "missing"),
        ("mkdir /srv/made-by-a-task 2> /dev/null", "outside"),
        ("python -c 'raise SystemExit(2)'", "unconfirmed"),
    ],
)
def test_bash(bench, command, cause):
    for path, text in SCRIPTS.items():
        bench.write(path, text)
    (result,) = bench.run(f"BashOperator(task_id='t', bash_command={command!r})").tasks
    assert (result.state, result.cause) == ("not_run" if cause else "failed", cause)


def test_a_scripts_exception_is_shown_at_its_own_line(bench):
    bench.write("dags/broken.py", SCRIPTS["dags/broken.py"])
    (result,) = bench.run("BashOperator(task_id='t', bash_command='python /opt/deployed/dags/broken.py')").tasks
    assert (result.error.type, result.error.path, result.error.line) == ("ZeroDivisionError", "dags/broken.py", 2)


def test_tracing_changes_nothing_that_a_script_sees(bench):
    command = "set -euo pipefail; f() { return 3; }; f || code=$?; true last; echo $_ $code"
    assert bench.run(f"BashOperator(task_id='t', bash_command={command!r})").tasks[0].return_value == "last 3"
