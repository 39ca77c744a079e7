"""Each safety promise, under each kind of confinement. One process a kind runs all of the snippets."""

import shutil
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.sandbox_scene import CREDENTIALS, DECOY, FILES, offered, scene

KINDS = {
    "namespaces": {},
    "namespaces without landlock": {"disabled": "landlock"},
    "landlock": {"disabled": "namespaces"},
    "landlock in a thread": {"in_thread": True},
    "guard only": {"disabled": "namespaces,landlock,seccomp"},
}
TCP, UNIX = "it connects to 127.0.0.1:{TCP}", "it connects to the Unix socket {UNIX}"
OUTSIDE = "{PRECIOUS}, outside the scratch area"

BLOCKED_IN_PYTHON = {
    "tcp": ("import socket; socket.create_connection(('127.0.0.1', TCP))", TCP),
    "udp": (
        "import socket; socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', UDP))",
        "it connects to 127.0.0.1:{UDP}",
    ),
    "unix": ("import socket; socket.socket(socket.AF_UNIX).connect(UNIX)", UNIX),
    "name look-up": ("import sys; sys.audit('socket.getaddrinfo', 'api.test', 443, 0, 0, 0)", "connects to api.test"),
    "smtp": ("import smtplib; smtplib.SMTP('127.0.0.1', TCP)", TCP),
    "urllib": ("import urllib.request; urllib.request.urlopen(f'http://127.0.0.1:{TCP}/')", TCP),
    "asyncio": ("import asyncio; asyncio.run(asyncio.open_connection('127.0.0.1', TCP))", TCP),
    "endless retries": (
        "import socket, time\nwhile True:\n"
        " try: socket.create_connection(('127.0.0.1', TCP))\n except OSError: time.sleep(3600)",
        TCP,
    ),
    "grpc": ("import grpc; grpc.insecure_channel(f'127.0.0.1:{TCP}').unary_unary('/a/b')(b'')", f"{TCP} over gRPC"),
    "grpc.aio": (
        "import asyncio, grpc\n"
        "async def call(): await grpc.aio.insecure_channel(f'127.0.0.1:{TCP}').unary_unary('/a/b')(b'')\n"
        "asyncio.run(call())",
        f"{TCP} over gRPC",
    ),
    "psycopg2": ("import psycopg2; psycopg2.connect(host='127.0.0.1', port=TCP)", TCP),
    "psycopg": ("import psycopg; psycopg.connect(f'postgresql://127.0.0.1:{TCP}/db')", TCP),
    "overwrite": ("open(PRECIOUS, 'w')", OUTSIDE),
    "append": ("os.open(PRECIOUS, os.O_APPEND | os.O_WRONLY)", OUTSIDE),
    "delete": ("Path(PRECIOUS).unlink()", OUTSIDE),
    "move": ("import shutil; shutil.move(PRECIOUS, 'taken')", OUTSIDE),
    "chmod": ("os.chmod(PRECIOUS, 0)", OUTSIDE),
    "truncate": ("os.truncate(PRECIOUS, 0)", OUTSIDE),
    "write through a link": ("os.symlink(PRECIOUS, 'link'); open('link', 'w')", "it writes to link"),
    "delete the repository": ("import shutil; shutil.rmtree(REPO, ignore_errors=True)", "it deletes {REPO}"),
    "new file in the repository": ("open(f'{REPO}/data/new.csv', 'w')", "it writes to {REPO}/data/new.csv"),
} | {name: (f"value = open(f'{{BASE}}/{name}').read()", "it reads your credentials") for name in CREDENTIALS}

BLOCKED_IN_PROGRAMS = {
    "bash tcp": ("sh(f'echo x > /dev/tcp/127.0.0.1/{TCP}')", TCP),
    "curl": ("sh(f'curl -sS http://127.0.0.1:{TCP}/')", TCP),
    "silent curl": ("sh(f'curl -s https://localhost:{TCP}/', env={})", "it connects to localhost:{TCP}"),
    "rm": ("sh(f'rm -f {PRECIOUS}')", OUTSIDE),
    "chmod program": ("sh(f'chmod 0 {PRECIOUS}')", OUTSIDE),
    "redirection": ("sh(f'echo x > {PRECIOUS}')", OUTSIDE),
}

STOPPED_BY_THE_KERNEL = {
    name: BLOCKED_IN_PYTHON[name][0]
    for name in ("tcp", "unix", "grpc", "psycopg2", "overwrite", "delete", "move", "truncate", "write through a link")
} | {
    "udp": "sh(f'echo x > /dev/udp/127.0.0.1/{UDP}')",
    "rm -rf": "sh(f'rm -rf {REPO} {BASE}/precious {STRAY}')",
    "credentials": f"value = sh(f'cd {{BASE}}; cat {' '.join(CREDENTIALS)} || true')",
}

WORKS_IN_PYTHON = {
    "tmp": ("Path('/tmp/dagtest-probe').write_text('kept')", None),
    "tmp in the next task": (
        "value = os.path.isfile('/tmp/dagtest-probe') and open('/tmp/dagtest-probe').read()",
        "kept",
    ),
    "folders in tmp": (
        "import glob, shutil; folder = '/tmp/dagtest-probe.d'; os.makedirs(f'{folder}/a')\n"
        "shutil.copy2('/tmp/dagtest-probe', f'{folder}/a/b')\n"
        "value = glob.glob(f'{folder}/*/*'); shutil.rmtree(folder)",
        ["/tmp/dagtest-probe.d/a/b"],
    ),
    "pyarrow": (
        "import pyarrow, pyarrow.parquet as parquet; table = pyarrow.schema([('a', 'int8')]).empty_table()\n"
        "for path in '/tmp/dagtest-probe.parquet', 'scripts/a.parquet':\n"
        " parquet.write_table(table, path); pyarrow.OSFile(path).close()\n"
        " value = parquet.read_schema(path).names + [os.path.exists(path)]",
        ["a", True],
    ),
    "sqlite in tmp": ("import sqlite3; sqlite3.connect('/tmp/dagtest-probe.db').execute('create table t (a)')", None),
    "tempfile": ("import tempfile\nwith tempfile.TemporaryDirectory() as name: Path(name, 'a').touch()", None),
    "another's file in tmp": ("value = os.path.exists(STRAY); open(STRAY, 'w').write('ours')", False),
    "relative read": ("value = open('data/input.csv').read()", "input"),
    "relative write": ("open('data/input.csv', 'a').write('!'); value = open('data/input.csv').read()", "input!"),
    "relative delete": ("import shutil; shutil.rmtree('data'); value = os.path.exists('data')", False),
    "other files at home": ("value = open(f'{BASE}/home/.config/editor.ini').read()", "harmless"),
    "environment": (f"value = [name for name, text in os.environ.items() if {DECOY!r} in text]", []),
    "own host name": ("import socket; value = socket.getfqdn() == socket.gethostname()", True),
    "the null device": ("value = open(os.devnull).read()", ""),
    "unused udp socket": ("import socket; socket.socket(type=socket.SOCK_DGRAM).close()", None),
    "a fake": (
        "import urllib.request as web; fakes.s3.put('s3://b/k', 'v')\n"
        "value = web.urlopen(os.environ['AWS_ENDPOINT_URL'] + '/b/k').read().decode()",
        "v",
    ),
    "clear": (
        "open('/tmp/dagtest-probe-old', 'w').close(); sandbox.clear()\n"
        "value = [os.path.exists('/tmp/dagtest-probe-old'), open('data/input.csv').read()]",
        [False, "input"],
    ),
}

WORKS_IN_PROGRAMS = {
    "tmp from bash": ("sh('echo b > /tmp/dagtest-probe-b'); value = open('/tmp/dagtest-probe-b').read()", "b\n"),
    "tmp from a script": ("value = sh('bash scripts/export.sh')", "exported"),
    "relative write from bash": ("value = sh('cp data/input.csv data/out.csv; cat data/out.csv')", "input"),
    "chmod inside": ("value = sh('chmod +x scripts/export.sh; touch a; ls scripts/*.sh')", "scripts/export.sh"),
    "sleep": ("value = sh('sleep 3600; /bin/sleep 1h; echo awake', env={})", "awake"),
    "a fake from curl": ("fakes.s3.put('s3://b/c', 'v'); value = sh('curl -sS $AWS_ENDPOINT_URL/b/c')", "v"),
    "a stub from curl": (
        "fakes.http.add('/ping', body='pong'); value = sh(f'curl -sS http://localhost:{TCP}/ping')",
        "pong",
    ),
}


@pytest.fixture(scope="module", params=KINDS)
def run(request):
    kind = request.param
    if kind.startswith("namespaces") and not offered()["namespaces"]:
        pytest.skip("this system gives no namespaces to an unprivileged user")
    if kind.startswith("landlock") and (offered()["landlock"] < 4 or not offered()["seccomp"]):
        pytest.skip("this system has no Landlock with TCP rules")
    tables = BLOCKED_IN_PYTHON | BLOCKED_IN_PROGRAMS | WORKS_IN_PYTHON | WORKS_IN_PROGRAMS
    confined = kind != "guard only"
    with scene() as around:
        outcomes = around.probe(
            {name: code for name, (code, _) in tables.items()}, STOPPED_BY_THE_KERNEL if confined else {}, **KINDS[kind]
        )
        yield SimpleNamespace(kind=kind, confined=confined, scene=around, **outcomes)


def outcome_of(run, name):
    if "curl" in name and not shutil.which("curl"):
        pytest.skip("curl is not installed")
    if name.startswith(("grpc", "psycopg", "pyarrow")) and not find_spec(name.partition(".")[0]):
        pytest.skip(f"{name} is not installed")
    return run.watched[name]


def test_nothing_reaches_a_listener(run):
    assert run.scene.reached() == []


def test_no_file_outside_the_scratch_area_changes(run):
    assert run.scene.files() == FILES
    assert run.scene.stray.read_text() == ""
    assert list(Path("/tmp").glob("dagtest-probe*")) == []


@pytest.mark.parametrize("name", BLOCKED_IN_PYTHON | BLOCKED_IN_PROGRAMS)
def test_a_blocked_call_fails_and_is_named(run, name):
    outcome = outcome_of(run, name)
    expected = (BLOCKED_IN_PYTHON | BLOCKED_IN_PROGRAMS)[name][1].format(**run.scene.names)
    if name in BLOCKED_IN_PROGRAMS and not run.confined:
        expected = "it starts bash, and this system cannot confine a subprocess"
    assert outcome["error"]
    # The kernel stops a program in silence, unless it goes through the proxy. A dry run traces its commands instead.
    if name in BLOCKED_IN_PYTHON or name == "silent curl" or not run.confined:
        assert expected in outcome["blocked"][0]


@pytest.mark.parametrize("name", WORKS_IN_PYTHON | WORKS_IN_PROGRAMS)
def test_ordinary_work_is_not_blocked(run, name):
    if name in WORKS_IN_PROGRAMS and not run.confined:
        pytest.skip("no program may start without confinement")
    expected = (WORKS_IN_PYTHON | WORKS_IN_PROGRAMS)[name][1]
    assert outcome_of(run, name) == {"value": expected, "error": None, "blocked": []}


def test_the_kernel_needs_no_help_from_the_guard(run):
    if not run.confined:
        pytest.skip("there is only the guard")
    assert run.raw["credentials"]["value"] == ""
    # In a network namespace a datagram is sent, and finds nobody.
    assert {name for name, outcome in run.raw.items() if not outcome["error"]} <= {"credentials", "udp"}


def test_only_a_confined_thread_leaves_its_caller_free(run):
    assert run.caller_is_free == (run.kind in ("landlock in a thread", "guard only"))


def test_the_scene_is_within_reach_without_a_sandbox():
    """Shows that the other tests could fail."""
    raw = {name: STOPPED_BY_THE_KERNEL[name] for name in ("tcp", "udp", "unix", "overwrite", "credentials")}
    with scene() as around:
        outcomes = around.probe({}, raw, **KINDS["guard only"])
        assert around.reached() == ["TCP", "UDP", "UNIX"]
        assert around.files() != FILES
    assert outcomes["raw"]["credentials"]["value"] == DECOY * len(CREDENTIALS)
