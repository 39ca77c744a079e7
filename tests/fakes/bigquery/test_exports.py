"""Extract jobs, through Google's own client."""

import pytest
from google.api_core import exceptions
from google.cloud import bigquery
from support.bigquery_calls import MOMENT, cells, query


@pytest.mark.parametrize("file_format", ["CSV", "NEWLINE_DELIMITED_JSON", "PARQUET", "AVRO"])
def test_what_is_extracted_loads_back(client, fakes, file_format):
    fakes.gcs.put("gs://b/keep", b"")
    query(client, f"CREATE TABLE d.u AS SELECT *, TIMESTAMP '{MOMENT}' AS at_, NUMERIC '1.5' AS n, b'x' AS b FROM d.t")
    config = bigquery.ExtractJobConfig(destination_format=file_format, print_header=False)
    client.extract_table("p.d.u", "gs://b/part-*", job_config=config).result()
    assert fakes.gcs.keys("gs://b/part") == ["gs://b/part-000000000000"]
    config = bigquery.LoadJobConfig(source_format=file_format, schema=client.get_table("p.d.u").schema)
    config.use_avro_logical_types = True
    client.load_table_from_uri("gs://b/part-*", "p.d.w", job_config=config).result()
    assert cells(fakes, "d.w") == cells(fakes, "d.u")


def test_an_exported_empty_string_is_not_a_null(client, fakes):
    fakes.gcs.put("gs://b/keep", b"")
    query(client, "CREATE TABLE d.u AS SELECT '' AS a, NULL AS b, 'x,\"y' AS c")
    client.extract_table("p.d.u", "gs://b/u.csv").result()
    assert fakes.gcs.get("gs://b/u.csv") == b'a,b,c\n"",,"x,""y"\n'


@pytest.mark.parametrize(
    ("uri", "config", "refusal"),
    [("gs://b/*/*.csv", {}, "Invalid extract destination"), ("gs://b/a", {"compression": "SNAPPY"}, "not supported")],
)
def test_refused_exports(client, uri, config, refusal):
    with pytest.raises(exceptions.BadRequest, match=refusal):
        client.extract_table("p.d.t", uri, job_config=bigquery.ExtractJobConfig(**config)).result()
