"""A file that misbehaves gives one finding, and the others are still checked."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from support.repos import dag_file, places, write

from dagtest import api
from dagtest.repo.settings import load_settings

# A shell's background job ignores SIGINT, and hands that down.
START = "from signal import *; signal(SIGINT, default_int_handler); from dagtest.cli import main; main()"

MISBEHAVING = {
    "a_exits": ("import os\nos._exit(7)\n", "load-crash", "exit code 7"),
    "b_crashes": ("import ctypes\nctypes.string_at(0)\n", "load-crash", "SIGSEGV"),
    "c_eats": ("eaten = []\nwhile True: eaten.append(b'x' * 2**22)\n", "load-crash", "limit of 600 MB"),
    "d_hangs": ("import re\nre.match('(a+)+$', 'a' * 99 + 'b')\n", "load-crash", "within 6 seconds"),
    "e_quits": ("import sys\nsys.exit()\n", "import-error", "exit()"),
}


def test_each_misbehaving_file_is_one_finding(tmp_path):
    files = {f"dags/{name}.py": dag_file(name, before=code) for name, (code, _, _) in MISBEHAVING.items()}
    files["dags/f_patches.py"] = dag_file("f", before="import json\njson.PATCHED = True\n")
    files["dags/g_fine.py"] = dag_file("g", before="import json\nassert not hasattr(json, 'PATCHED')\n")
    write(tmp_path, files | {"dagtest.toml": "[limits]\nload-seconds = 6\nmemory-mb = 600"})
    report = api.check(load_settings(tmp_path), cache=False)
    assert len(report.findings) == len(MISBEHAVING)
    for finding, (name, (_, rule, words)) in zip(report.findings, MISBEHAVING.items(), strict=True):
        assert (finding.path, finding.rule) == (f"dags/{name}.py", rule)
        assert finding.line == (None if name == "a_exits" else 4)
        assert words in finding.message
    assert {dag.dag_id for dag in report.dags} == {"f", "g"}


def test_one_broken_helper_is_one_finding(tmp_path, empty_cache):
    files = {f"dags/{name}.py": dag_file(name, before="import helper\n") for name in "abc"}
    files["dags/helper.py"] = "import os\nraise ValueError(os.environ['API_TOKEN'])\n"
    files["dagtest.toml"] = "[environments.STM]\nenviron = {API_TOKEN = 'hunter2-hunter2'}"
    report = api.check(load_settings(write(tmp_path, files)))
    assert places(report) == [("import-error", "dags/helper.py", 2)]
    assert report.findings[0].affects == ["dags/a.py", "dags/b.py", "dags/c.py"]
    assert report.findings[0].message == "ValueError: hunter2-hunter2"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_command(tmp_path, how):
    write(tmp_path, {"repo/dags/a.py": dag_file("a", before="while True: pass\n"), "tmp/keep": ""})
    command = [sys.executable, "-c", START, "check", "--no-cache"]
    process = psutil.Popen(
        command, cwd=tmp_path / "repo", env=os.environ | {"TMPDIR": str(tmp_path / "tmp")}, stderr=subprocess.DEVNULL
    )
    while len(workers := process.children(recursive=True)) < 2:
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(how)
    process.wait()
    _, alive = psutil.wait_procs(workers, timeout=60)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
    assert how == signal.SIGKILL or [path.name for path in (tmp_path / "tmp").iterdir()] == ["keep"]
