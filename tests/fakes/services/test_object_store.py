from urllib.parse import urlsplit

import pytest

from dagtest.fakes import objects
from dagtest.model.errors import UsageError
from dagtest.model.runs import Touch


@pytest.fixture(params=["gcs", "s3"])
def store(request, fakes):
    return getattr(fakes, request.param)


def test_fixtures_are_objects_and_reset_brings_them_back(store, fakes):
    supplied = store.uri("lake", "in/rows.csv")
    store.delete(supplied)
    store.put(store.uri("other", "ø"), "blå")
    assert store.keys() == [store.uri("other", "ø")]
    assert fakes.object(store.uri("other", "ø")) == "blå".encode()
    fakes.reset()
    assert store.keys() == store.keys(store.uri("lake", "in/")) == [supplied]
    assert store.get(supplied) == b"a,b\r\n1,2\r\n"


def test_buckets_are_assumed_only_while_a_task_runs(store, fakes):
    with pytest.raises(objects.NoBucketError):
        store.bucket("new")
    with fakes.task():
        assert store.bucket("new").assumed
        store.delete_bucket("new")
        for name in ("new", "{{ bucket }}", ".."):
            with pytest.raises(objects.NoBucketError):
                store.bucket(name)


def test_a_missing_object_names_the_file_to_add(store, fakes):
    uri = store.uri("lake", "in/other.csv")
    with fakes.task() as activity, pytest.raises(objects.NotFoundError):
        store.get(uri)
    assert activity.missing == [uri]
    assert list(map(str, activity.gaps)) == [
        f"it needs {uri}, which nobody supplied; add fixtures/{store.folder}/lake/in/other.csv"
    ]


def test_the_remedy_follows_the_settings(store, fakes, monkeypatch):
    monkeypatch.setattr(fakes.stage, "fixtures", "tests/data")
    with fakes.task() as activity:
        store.note_missing("lake", "a")
    assert str(activity.gaps[0]).endswith(f"add tests/data/{store.folder}/lake/a")


def test_an_object_that_the_task_goes_on_to_write_was_not_missing(store, fakes):
    with fakes.task() as activity:
        store.note_missing("lake", "out/a")
        store.note_missing("lake", "out/*")
        store.note_missing("lake", "b/*")
        store.put(store.uri("lake", "b"), b"")
        store.put(store.uri("lake", "out/a"), b"")
    assert (activity.missing, activity.gaps) == ([], [])
    assert activity.touches == [Touch(store.uri("lake", key), "replace") for key in ("b", "out/a")]


def test_missing_what_the_dag_deleted_is_its_own_fault(store, fakes):
    uri = store.uri("lake", "in/rows.csv")
    store.delete(uri)
    with fakes.task() as activity, pytest.raises(objects.NotFoundError):
        store.get(uri)
    assert activity.gaps == []


def test_size_limits(store, monkeypatch):
    monkeypatch.setattr(objects, "MAX_OBJECT_BYTES", 6)
    monkeypatch.setattr(objects, "MAX_STORE_BYTES", 10)
    with pytest.raises(UsageError, match=r"rows\.csv: a fixture object may hold at most"):
        store.get("lake/in/rows.csv")
    for _ in range(3):
        store.put("lake/a", b"123456")
    for key, data in {"a": b"1234567", "b": b"12345"}.items():
        with pytest.raises(UsageError, match="holds at most"):
            store.put(f"lake/{key}", data)


@pytest.mark.parametrize(("uri", "cause"), [("ftp://lake/a", "is not in"), ("lake", "names a bucket")])
def test_a_wrong_uri_is_explained(store, uri, cause):
    with pytest.raises(UsageError, match=cause):
        store.put(uri, b"")


def test_pyarrow_reaches_the_store_from_c(store, fakes, sandbox):
    """pandas reads and writes Parquet through these clients, which the Python guard cannot see."""
    pyarrow = pytest.importorskip("pyarrow")
    dataset, fs, parquet = (pytest.importorskip(f"pyarrow.{name}") for name in ("dataset", "fs", "parquet"))
    table, uri = pyarrow.table({"a": [1, 2]}), store.uri("lake", "out/a.parquet")
    kind, variable, options = {
        "s3": (fs.S3FileSystem, "AWS_ENDPOINT_URL", {"region": "us-east-1", "access_key": "a", "secret_key": "b"}),
        "gs": (fs.GcsFileSystem, "CLOUD_STORAGE_EMULATOR_ENDPOINT", {"anonymous": True}),
    }[urlsplit(uri).scheme]
    listener = urlsplit(fakes.environment()[variable])
    assert (listener.hostname, listener.port in fakes.ports) == ("127.0.0.1", True)

    def round_trip():
        client = kind(endpoint_override=listener.netloc, scheme="http", **options)
        parquet.write_table(table, "lake/out/a.parquet", filesystem=client)
        return dataset.dataset("lake/out/a.parquet", filesystem=client).to_table()

    with fakes.task() as activity:
        assert sandbox.call(round_trip, fakes.ports) == table
    assert store.get(uri).startswith(b"PAR1")
    assert activity.gaps == []
