import os
import socket
from contextlib import closing

import pytest
import requests
import responses

from dagtest.fakes import Fakes
from dagtest.model.sql import MADE_UP

storage = pytest.importorskip("google.cloud.storage")
auth = pytest.importorskip("google.auth")
service_account = pytest.importorskip("google.oauth2.service_account")


def impersonated():
    from google.auth.impersonated_credentials import Credentials

    return Credentials(auth.default()[0], "loader@p.iam.gserviceaccount.com", ["scope"])


def download(credentials):
    return storage.Client("p", credentials).bucket("lake").blob("in/rows.csv").download_as_text()


@pytest.mark.parametrize(
    "credentials",
    [
        lambda: None,
        impersonated,
        lambda: service_account.Credentials.from_service_account_file("/absent/key.json", scopes=["scope"]),
        lambda: service_account.Credentials.from_service_account_info({"private_key": "not a key"}),
    ],
)
def test_any_credentials_will_do(fakes, blocked, credentials):
    assert download(credentials()).startswith("a,b")
    assert blocked == []


def test_the_discovery_client(fakes):
    discovery = pytest.importorskip("googleapiclient.discovery")
    found = discovery.build("storage", "v1").objects().list(bucket="lake").execute()
    assert [item["name"] for item in found["items"]] == ["in/rows.csv"]


@pytest.mark.parametrize("library", ["responses", "requests_mock"])
def test_the_users_own_mocks_work_beside_the_seam(fakes, library):
    mock = responses.RequestsMock() if library == "responses" else pytest.importorskip(library).Mocker()
    with socket.create_server(("127.0.0.1", 0)) as listener, mock:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        mock.get(url, json="theirs")
        assert requests.get(url).json() == "theirs"
        assert download(impersonated()).startswith("a,b")
    assert requests.get("https://storage.googleapis.com/lake/in/rows.csv").text.startswith("a,b")


def test_a_secret_is_made_up(fakes):
    client = pytest.importorskip("google.cloud.secretmanager").SecretManagerServiceClient()
    name = "projects/p/secrets/dsn/versions/latest"
    with fakes.task() as activity:
        answers = [client.access_secret_version(name=name), client.access_secret_version(request={"name": name})]
    assert [answer.payload.data.decode() for answer in answers] == [MADE_UP, MADE_UP]
    assert list(map(str, activity.gaps)) == [f"it reads {name} from Secret Manager, and was given a made-up value"]


def test_sentry_does_not_start(fakes):
    sentry = pytest.importorskip("sentry_sdk")
    sentry.init(dsn=MADE_UP)
    assert sentry.capture_message("hello") is None


def test_the_default_project_is_the_fixtures_own(tmp_path, monkeypatch, sandbox):
    monkeypatch.delenv("GOOGLE_CLOUD_PROJECT", raising=False)
    monkeypatch.setenv("AWS_PROFILE", "production")
    (tmp_path / "bigquery/analytics").mkdir(parents=True)
    with closing(Fakes(tmp_path)) as fakes, fakes.connected(), sandbox.watch(fakes.ports):
        assert auth.default()[1] == "analytics"
        assert "AWS_PROFILE" not in os.environ
    assert os.environ["AWS_PROFILE"] == "production"
