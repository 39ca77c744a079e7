import pytest


@pytest.fixture
def fakes(hub, blocked, monkeypatch):
    """The fakes, with the dataset `p.d` and its table `t`."""
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "p")
    hub.reset()
    rows = [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}, {"id": 3, "name": None}]
    hub.bigquery.load("p.d.t", rows, schema="id:INT64,name:STRING")
    return hub


@pytest.fixture
def client(fakes):
    from google.cloud import bigquery

    return bigquery.Client(project="p")
