import pytest
from support.repos import write

from dagtest.fakes.given import write_given
from dagtest.model.errors import UsageError


def test_what_a_stub_leaves_counts_as_its_writes(hub, tmp_path):
    pytest.importorskip("duckdb")
    given = {
        "redshift": {"orders": {"file": "rows.csv", "schema": {"id": "STRING"}}},
        "s3": {"lake/a.json": {"json": {"a": "é"}}, "lake/b": 1},
    }
    with hub.task() as activity:
        write_given(hub, given, write(tmp_path, {"rows.csv": "id\n01\n"}))
    assert hub.redshift.rows("orders") == [{"id": "01"}]
    assert (hub.s3.get("lake/a.json").decode(), hub.s3.get("lake/b")) == ('{"a": "é"}', b"1")
    assert [touch.uri for touch in activity.touches] == ["redshift://public.orders", "s3://lake/a.json", "s3://lake/b"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"bigqeury": {}}, "did you mean 'bigquery'"),
        ({"s3": ["a"]}, "must be a mapping"),
        ({"s3": {"b/k": [1]}}, "must be text"),
        ({"s3": {"b/k": {"text": "a"}}}, "takes json, file, but has text"),
        ({"s3": {"b/k": {"file": "none"}}}, "none does not exist"),
        ({"mysql": {"d.t": "rows.csv"}}, "must be a list of rows"),
        ({"mysql": {"d.t": {"rows": [], "file": "a"}}}, "keep one"),
    ],
)
def test_mistakes(hub, tmp_path, given, message):
    with pytest.raises(UsageError, match=message):
        write_given(hub, given, tmp_path)
