import pytest

from dagtest.fakes.hub import Fakes


@pytest.fixture(scope="module")
def _connected():
    hub = Fakes(None)
    with hub.connected():
        yield hub
    hub.close()


@pytest.fixture
def fakes(_connected):
    _connected.reset()
    return _connected


@pytest.fixture
def address(fakes):
    """The arguments with which any driver reaches one of the fakes."""
    return lambda service: {"host": "127.0.0.1", "port": fakes.port(service), "user": "anyone", "password": "anything"}
