import pytest

from dagtest.fakes import Fakes


@pytest.fixture(scope="session")
def shared_fakes():
    fakes = Fakes(None)
    yield fakes
    fakes.close()


@pytest.fixture
def fakes(shared_fakes, monkeypatch):
    """The fakes, with the dataset `p.d` and its table `t`."""
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "p")
    shared_fakes.reset()
    rows = [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}, {"id": 3, "name": None}]
    shared_fakes.bigquery.load("p.d.t", rows, schema="id:INT64,name:STRING")
    return shared_fakes


@pytest.fixture
def client(fakes):
    from google.cloud import bigquery

    with fakes.connected():
        yield bigquery.Client(project="p")
