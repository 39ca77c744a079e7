"""The registry. docs/how-to/add-a-service.md is played as a test of a whole added service."""

import json

import pytest
from support.repos import write

from dagtest import services
from dagtest.cases.validation import SCHEMA_PATH
from dagtest.model.errors import UsageError


@pytest.fixture
def install(tmp_path, monkeypatch, request):
    def install(expression):
        module = f"added_{abs(hash(request.node.name))}"
        files = {
            f"{module}.py": f"from dagtest.services import FakeService\nSERVICE = {expression}",
            "added-1.dist-info/METADATA": "Name: added\nVersion: 1",
            "added-1.dist-info/entry_points.txt": f"[dagtest.services]\nadded = {module}:SERVICE",
        }
        monkeypatch.syspath_prepend(write(tmp_path, files))

    services.added_services.cache_clear()
    yield install
    services.added_services.cache_clear()


def test_an_entry_point_adds_a_service(install):
    install("FakeService('blobs', 'Blobs', 'objects', 'x:y', scheme='wasb')")
    assert services.service_of("wasb://a/b") is services.service_named("blobs")
    assert services.service_names("objects")[-1] == "blobs"


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("1 / 0", "does not load: ZeroDivisionError"),
        ("'blobs'", "is not a dagtest.services.FakeService"),
        ("FakeService('a', 'A', 'queues', 'x:y')", "has the kind 'queues'"),
        ("FakeService('a-b', 'A', 'objects', 'x:y')", "which a pytest fixture cannot have"),
        ("FakeService('a', 'A', 'objects', 'x:y', scheme='gs')", "uses 'gs://', which belongs to Cloud Storage"),
        ("FakeService('a', 'A', 'tables', 'x:y', connection_types=('mysql',))", "belongs to MySQL"),
    ],
)
def test_a_bad_entry_point_is_named(install, expression, message):
    install(expression)
    with pytest.raises(UsageError, match=f"entry point added = .*{message}"):
        services.added_services()


def test_editors_know_each_built_in_service():
    definitions = json.loads(SCHEMA_PATH.read_bytes())["definitions"]
    assert {each.name for each in services.BUILT_IN} <= definitions["given"]["properties"].keys()
