"""Bare pytest in a repository with no test code."""

import pytest
from support.pytest_runs import run_pytest
from support.repos import HEADER, dag_file, write

_NEEDS_VARIABLE = dag_file("idle", "no-such-tool {{ var.value.unknown }}")
_FILES = {
    "pyproject.toml": '[tool.dagtest]\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
    "tests/test_own.py": "def test_own():\n    import helper\n    assert helper.NAME\n",
    "tests/docker-compose.test.yml": "services: {}\n",
    "dags/build/__init__.py": "raise RuntimeError('pytest must not import this')\n",
    "dags/helper.py": "NAME = 'x'\n",
    "dags/settings.test.yml": "bucket: of-the-test-environment\n",
    "dags/build/good.dag.py": dag_file("good"),
    "dags/failing.py": dag_file("failing", "echo oh no; exit 3"),
    "dags/broken.py": HEADER + "undefined\n",
    "dags/idle.py": _NEEDS_VARIABLE,
    "dags/warned.py": dag_file("warned", before="# dagtest: ignore[dag-cycle] nothing to ignore\n"),
    "dags/unseen.py": "from warned import DAG\nwith DAG('unseen', schedule=None):\n    pass\n",
}
_STATES = {
    "test_own.py::test_own": "passed",
    "good.dag.py::check": "passed",
    "good.dag.py::dry-run": "passed",
    "failing.py::check": "passed",
    "failing.py::dry-run": "failure",
    "broken.py::check": "failure",
    "broken.py::dry-run": "failure",
    "idle.py::check": "passed",
    "idle.py::dry-run": "skipped",
    "warned.py::check": "passed",
    "warned.py::dry-run": "passed",
    "dags::check-rest": "failure",
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write(tmp_path_factory.mktemp("items") / "repo", _FILES)


@pytest.fixture(scope="module")
def bare(root):
    return run_pytest(root)


def test_each_file_gets_a_check_and_a_dry_run(bare):
    assert (bare.code, bare.states) == (1, _STATES), bare.output


def test_failures_read_as_findings(bare):
    assert "error[import-error]" in bare.messages["broken.py::check"]
    assert "oh no" in bare.messages["failing.py::dry-run"]
    assert "dags/unseen.py" in bare.messages["dags::check-rest"]
    assert "it starts no-such-tool" in bare.messages["idle.py::dry-run"]


def test_the_summary_counts_every_outcome(bare):
    assert "warning[unused-ignore]" in bare.output
    assert "not checked: needs Variable unknown" in bare.output
    assert "checks: 3 files passed, 2 failed, 1 not checked; 1 warning\n" in bare.output
    assert "dry runs: 2 tasks passed, 1 failed, 1 not run\n" in bare.output


def test_last_failed(root, bare):
    assert set(run_pytest(root, "--lf", "-k", "check").states) == {"broken.py::check", "dags::check-rest"}


def test_files_by_their_paths(root, bare):
    outcome = run_pytest(root, "dags/build/good.dag.py", "dags/unseen.py", "-m", "dag_check")
    assert outcome.states == {"good.dag.py::check": "passed", "unseen.py::check": "failure"}, outcome.output


def test_xdist_gives_the_same_results(root, bare):
    outcome = run_pytest(root, "-n", "2", "-k", "check or idle")
    assert outcome.states == {name: state for name, state in _STATES.items() if "check" in name or "idle" in name}
    assert "checks: 3 files passed, 2 failed, 1 not checked; 1 warning\n" in outcome.output


def test_shards_divide_the_files_and_collection_loads_none(root):
    parts = [run_pytest(root, "--co", "-q", "dags", f"--dagtest-shard={index}/2").output for index in (1, 2)]
    names = [line.rpartition("/")[2] for part in parts for line in part.splitlines() if "::" in line]
    assert sorted(names) == sorted(_STATES.keys() - {"test_own.py::test_own"})


def test_it_is_inert_until_asked(tmp_path):
    root = write(tmp_path / "repo", {"dags/a.py": dag_file("a")})
    assert run_pytest(root).code == pytest.ExitCode.NO_TESTS_COLLECTED
    assert "dags/a.py::dry-run" in run_pytest(root, "--dagtest", "--co", "-q").output


def test_a_wrong_setting_is_one_sentence(tmp_path):
    outcome = run_pytest(write(tmp_path / "repo", {"dagtest.toml": "fixture = 'x'\n"}))
    assert outcome.code == pytest.ExitCode.USAGE_ERROR
    assert outcome.output.strip().endswith("dagtest.toml:1: unknown setting 'fixture'; did you mean 'fixtures'?")
