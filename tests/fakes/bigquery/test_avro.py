"""Avro loads and exports, through Google's own client."""

import io
from datetime import date, datetime, time, timezone
from decimal import Decimal

import fastavro
import pytest
from google.api_core import exceptions
from google.cloud import bigquery
from support.bigquery_calls import query

AT = datetime(1970, 1, 1, 0, 0, 2, tzinfo=timezone.utc)
POINT = {"type": "record", "name": "Point", "fields": [{"name": "x", "type": "int"}]}
FIELDS = {
    "id": ("long", 1),
    "note": (["null", "string"], None),
    "day": ({"type": "int", "logicalType": "date"}, date(1970, 1, 3)),
    "seen": (["null", {"type": "long", "logicalType": "timestamp-millis"}], AT),
    "price": ({"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}, Decimal("1.50")),
    "home": (POINT, {"x": 1}),
    "stops": ({"type": "array", "items": "Point"}, [{"x": 2}]),
    "tags": ({"type": "map", "values": "int"}, {"a": 3}),
}


def avro_file(fields):
    listed = [{"name": name, "type": kind} for name, (kind, _) in fields.items()]
    file = io.BytesIO()
    record = {name: value for name, (_, value) in fields.items()}
    fastavro.writer(file, {"type": "record", "name": "Row", "fields": listed}, [record], "deflate")
    return file.getvalue()


def load(client, fakes, data, table="p.d.u", **config):
    fakes.gcs.put("gs://b/in.avro", data)
    job = bigquery.LoadJobConfig(source_format="AVRO", **config)
    client.load_table_from_uri("gs://b/in.avro", table, job_config=job).result()
    return fakes.bigquery.rows(table)


@pytest.mark.parametrize(("logical", "day", "seen"), [(True, date(1970, 1, 3), AT), (False, 2, 2000)])
def test_a_file_brings_its_schema_and_logical_types_apply_on_request(client, fakes, logical, day, seen):
    nested = {"home": {"x": 1}, "stops": [{"x": 2}], "tags": [{"key": "a", "value": 3}]}
    assert load(client, fakes, avro_file(FIELDS), use_avro_logical_types=logical) == [
        {"id": 1, "note": None, "day": day, "seen": seen, "price": Decimal("1.5"), **nested}
    ]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"id,name\n1,a\n", "Avro file is invalid"),
        (avro_file(FIELDS)[:-20], "Avro file is invalid"),
        (avro_file({"id": (["null", "string"], "x")}), "changed type from INTEGER to STRING"),
    ],
    ids=["csv", "cut short", "another type"],
)
def test_refused_loads(client, fakes, data, words):
    with pytest.raises(exceptions.BadRequest, match=words):
        load(client, fakes, data, "p.d.t" if "changed" in words else "p.d.u")


def test_export_data_uses_logical_types_and_an_extract_job_does_not(client, fakes):
    fakes.gcs.put("gs://b/keep", b"")
    query(client, "CREATE TABLE d.u AS SELECT DATE '2024-01-02' AS d, TIME '03:04:05' AS t, [STRUCT(1 AS x)] AS r")
    query(client, "EXPORT DATA OPTIONS (uri = 'gs://b/a*', format = 'AVRO') AS SELECT * FROM d.u")
    config = bigquery.ExtractJobConfig(destination_format="AVRO", compression="DEFLATE")
    client.extract_table("p.d.u", "gs://b/b*", job_config=config).result()
    exported, extracted = (
        list(fastavro.reader(io.BytesIO(fakes.gcs.get(f"gs://b/{name}000000000000")))) for name in "ab"
    )
    assert exported == [{"d": date(2024, 1, 2), "t": time(3, 4, 5), "r": [{"x": 1}]}]
    assert extracted == [{"d": "2024-01-02", "t": "03:04:05", "r": [{"x": 1}]}]
