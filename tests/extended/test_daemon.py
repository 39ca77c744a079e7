"""The daemon changes how long a command takes, and nothing else."""

import os
import signal
import sys
import tempfile
from contextlib import ExitStack, suppress

import psutil
import pytest
from support import neighbours
from support.cli import invoke
from support.engine import NAMES, dag_source
from support.gaps import BUGS, GAPS, USES, tasks_of
from support.repos import dag_file, places, write

from dagtest import api
from dagtest.api import Workspace
from dagtest.model.errors import UsageError
from dagtest.model.runs import RunRequest
from dagtest.repo.settings import load_settings
from dagtest.workers import pool
from dagtest.workers.daemon import client, server
from dagtest.workers.daemon.client import Daemon
from dagtest.workers.daemon.contact import socket_path


@pytest.fixture
def root(tmp_path, monkeypatch):
    for name in client._CI_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    root = write(neighbours.new_repository(tmp_path, monkeypatch), {"dags/a.py": dag_file("a"), "dagtest.toml": ""})
    monkeypatch.chdir(root)
    # The path of a socket must be short.
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        yield root
        Daemon(load_settings(root)).stop()


@pytest.fixture
def own_workers(monkeypatch):
    """The workers that this process has had to start for itself."""
    started, start = [], pool.OwnWorker
    monkeypatch.setattr(pool, "OwnWorker", lambda setup: started.append(setup) or start(setup))
    return started


def check(root, **options):
    return api.check(load_settings(root), cache=False, **options)


def test_start_status_and_stop(root):
    assert invoke("daemon", "status") == (1, "no daemon is running\n")
    assert "the daemon is ready" in invoke("daemon", "start")[1]
    assert invoke("daemon", "status")[0] == 0
    assert socket_path(str(root)).parent.stat().st_mode & 0o777 == 0o700
    daemon = psutil.Process(Daemon(load_settings(root)).status().pid)
    family = daemon.children(recursive=True)
    assert invoke("daemon", "stop")[1] == "the daemon has stopped\n"
    assert [each for each in psutil.wait_procs(family, 30)[1] if each.status() != psutil.STATUS_ZOMBIE] == []


def test_results_are_those_of_a_new_worker_and_follow_every_edit(root, own_workers, monkeypatch):
    monkeypatch.setattr(pool, "cores", lambda: 1)
    write(root, {"dags/a.py": None})
    names = sorted(neighbours.FILES)
    neighbours.arrange(root, names)
    Daemon(load_settings(root)).start()
    for arrangement in (names, names[::-1]):
        neighbours.arrange(root, arrangement)
        neighbours.assert_each_fares_as_alone(
            arrangement, check(root), api.run(load_settings(root), [], RunRequest(env="default"))
        )
    neighbours.arrange(root, ["patches_in_helper"])
    write(root, {"dags/helper.py": "1 / 0"})
    assert places(check(root)) == [("import-error", "dags/helper.py", 1)]
    assert own_workers == []


def test_a_gap_excuses_only_what_it_causes(root, own_workers, monkeypatch):
    monkeypatch.setattr(pool, "cores", lambda: 1)
    bodies = [f"{gap}\n{then}" for gap in GAPS.values() for then in (*BUGS, *USES)]
    write(root, {"dags/names.py": NAMES, "dags/a.py": "import airflow\n" + dag_source(tasks_of(bodies))})
    Daemon(load_settings(root)).start()
    (run,) = api.run(load_settings(root), [], RunRequest(env="default")).runs
    assert [task.state for task in run.tasks] == (["failed"] * len(BUGS) + ["not_run"] * len(USES)) * len(GAPS)
    assert own_workers == []


@pytest.mark.parametrize("whole_family", [False, True])
def test_killing_it_in_mid_command_loses_nothing(root, monkeypatch, whole_family):
    monkeypatch.setattr(pool, "cores", lambda: 1)
    write(root, {f"dags/{name}.py": dag_file(name) for name in "bcdefgh"})
    daemon = psutil.Process(Daemon(load_settings(root)).start().pid)

    def kill(text):
        if text.startswith("loading: 1 of"):
            for process in [daemon, *(daemon.children() if whole_family else ())]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()

    with Workspace(load_settings(root), cache=False, progress=kill) as workspace:
        report = workspace.check()
    assert (len(report.dags), report.findings, report.not_checked) == (8, [], [])
    assert Daemon(load_settings(root)).status() is None


def test_a_command_does_without_a_busy_or_stuck_daemon(root, own_workers):
    pid = Daemon(load_settings(root)).start().pid
    with Workspace(load_settings(root), cache=False) as first:
        first.check()
        assert (len(check(root).dags), len(own_workers)) == (1, 1)
    os.kill(pid, signal.SIGSTOP)
    try:
        assert (len(check(root).dags), len(own_workers)) == (1, 2)
    finally:
        os.kill(pid, signal.SIGCONT)


def test_a_command_with_several_files_borrows_every_worker(root, own_workers):
    write(root, {f"dags/{name}.py": dag_file(name) for name in "bcd"})
    Daemon(load_settings(root)).start()
    with Workspace(load_settings(root), cache=False) as workspace:
        assert len(workspace.check().dags) == 4
        assert len(workspace.workers.engine._imported) == min(pool.cores(), server._MAX_ENGINES)
    assert own_workers == []


def test_it_leaves_when_settings_or_packages_change(root, monkeypatch):
    monkeypatch.syspath_prepend(root.parent / "site-packages")
    for change in ({"repo/dagtest.toml": "exclude = ['x']"}, {"site-packages/acme-1.dist-info/RECORD": ""}):
        Daemon(load_settings(root)).start()
        write(root.parent, change)
        assert len(check(root).dags) == 1
        assert not socket_path(str(root)).exists()


def test_credentials_that_appear_later_are_hidden_too(root, monkeypatch):
    Daemon(load_settings(root)).start()
    key = write(root, {"key.json": "made up"}) / "key.json"
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(key))
    reads = f"import contextlib\nwith contextlib.suppress(OSError): assert not open({str(key)!r}).read()\n"
    write(root, {"dags/a.py": dag_file("a", before=reads)})
    for _ in range(2):
        assert [dag.dag_id for dag in check(root).dags] == ["a"]
        Daemon(load_settings(root)).start()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere only Python's guard stands in the way")
def test_a_dag_file_cannot_reach_it(root):
    Daemon(load_settings(root)).start()
    connect = f"socket.socket(socket.AF_UNIX).connect({str(socket_path(str(root)))!r})"
    write(root, {"dags/a.py": dag_file("a", before=f"import socket\n{connect}\n")})
    report = check(root)
    assert report.dags == []
    assert "Unix socket" in repr(report)


def test_the_setting_starts_it_but_never_in_ci(root, monkeypatch):
    write(root, {"dagtest.toml": "daemon = true"})
    launches = []
    monkeypatch.setattr(Daemon, "launch", lambda _: launches.append(True))
    check(root)
    monkeypatch.setenv("CI", "true")
    check(root)
    assert launches == [True]
    with pytest.raises(UsageError, match="does not run in CI"):
        invoke("daemon", "start")


def test_it_leaves_when_idle(root):
    socket_path(str(root)).parent.mkdir(0o700)
    with ExitStack() as cleanup:
        server.DaemonServer(load_settings(root), "version", cleanup).serve(idle_seconds=0.1)
    assert not socket_path(str(root)).exists()
