import pytest

from dagtest.fakes import Fakes
from dagtest.sandbox import Sandbox


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    return Sandbox(tmp_path_factory.mktemp("scratch"), tmp_path_factory.mktemp("root"))


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    fixtures = tmp_path_factory.mktemp("fixtures")
    for service in ("gcs", "s3"):
        (fixtures / service / "lake/in").mkdir(parents=True)
        (fixtures / service / "lake/in/rows.csv").write_bytes(b"a,b\r\n1,2\r\n")
        (fixtures / service / "lake/.gitkeep").touch()
    fakes = Fakes(fixtures)
    with fakes.connected():
        yield fakes
    fakes.close()


@pytest.fixture
def blocked(sandbox, hub):
    """Should a seam fail, the guard still keeps the request from leaving."""
    with sandbox.watch(hub.ports) as sentences:
        yield sentences


@pytest.fixture
def fakes(hub, blocked):
    hub.reset()
    return hub
