import io
from contextlib import closing

import pytest
from support.repos import write

from dagtest.fakes import Fakes

paramiko = pytest.importorskip("paramiko")


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    files = {"sftp/bank/in/a.csv": "1,2\n", "sftp/bank/out/.gitkeep": "", "sftp/shop/b.csv": "b"}
    with closing(Fakes(write(tmp_path_factory.mktemp("fixtures"), files))) as fakes, fakes.connected():
        yield fakes


@pytest.fixture
def ssh(fakes):
    fields = fakes.connection("sftp", conn_id="bank")
    with paramiko.SSHClient() as client:
        client.connect(fields["host"], fields["port"], fields["login"], key_filename="/no/such/key")
        yield client


@pytest.fixture
def client(ssh):
    with ssh.open_sftp() as client:
        yield client


def test_a_connection_sees_only_its_own_fixtures(client):
    assert (client.listdir("/"), client.listdir("in"), client.listdir("/out")) == (["in", "out"], ["a.csv"], [])
    assert client.open("/out/../../in/a.csv").read() == b"1,2\n"


def test_writes_are_stored_and_recorded(fakes, client):
    data = bytes(range(256)) * 500
    with fakes.task() as activity:
        client.putfo(io.BytesIO(data), "/new/folder/c.bin")
        with client.open("in/a.csv", "a") as file:
            file.write("3,4\n")
    assert (fakes.sftp.get("sftp://bank/new/folder/c.bin"), fakes.sftp.get("bank/in/a.csv")) == (data, b"1,2\n3,4\n")
    assert [(touch.uri, touch.mode) for touch in activity.touches] == [
        ("sftp://bank/new/folder/c.bin", "replace"),
        ("sftp://bank/in/a.csv", "replace"),
    ]
    assert activity.gaps == []


def test_moving_and_removing(fakes, client):
    client.rename("in", "done")
    client.posix_rename("done/a.csv", "out/a.csv")
    client.rmdir("done")
    assert (client.listdir(), fakes.sftp.keys("bank")) == (["out"], ["sftp://bank/out/a.csv"])


@pytest.mark.parametrize(
    "call",
    [
        lambda client: client.rmdir("in"),
        lambda client: client.mkdir("in"),
        lambda client: client.remove("in"),
        lambda client: client.open("in", "w"),
        lambda client: client.open("in/a.csv", "wx"),
        lambda client: client.listdir("in/a.csv"),
        lambda client: client.rename("in", "in/deeper"),
        lambda client: (client.open("b", "w").close(), client.rename("b", "in/a.csv")),
        lambda client: (client.remove("in/a.csv"), client.stat("in/a.csv")),
    ],
)
def test_the_tasks_own_mistake_is_an_error_and_no_gap(fakes, client, call):
    with fakes.task() as activity, pytest.raises(OSError, match=r"Failure|No such file"):
        call(client)
    assert activity.gaps == []


def test_a_missing_file_is_a_gap_until_the_task_makes_it(fakes, client):
    with fakes.task() as activity:
        for path in ("in/b.csv", "archive"):
            with pytest.raises(FileNotFoundError):
                client.stat(path)
        client.mkdir("archive")
    assert [gap.remedy for gap in activity.gaps] == ["add fixtures/sftp/bank/in/b.csv"]


def test_a_command_is_outside(fakes, ssh):
    with fakes.task() as activity, pytest.raises(paramiko.SSHException):
        ssh.exec_command("true")
    assert [gap.cause for gap in activity.gaps] == ["outside"]


def test_fail_next_fails_one_request(fakes, client):
    fakes.sftp.fail_next()
    with pytest.raises(PermissionError):
        client.listdir("in")
    assert client.listdir("in") == ["a.csv"]
