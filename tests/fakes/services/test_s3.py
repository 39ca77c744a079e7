import pytest
import requests

boto3 = pytest.importorskip("boto3")
calls = pytest.importorskip("support.s3_calls")


@pytest.fixture(scope="module", params=[None, "https://s3.amazonaws.com"], ids=["from the environment", "explicit"])
def s3(request, session):
    style = {"addressing_style": "virtual" if request.param else "path"}
    return session.client("s3", endpoint_url=request.param, config=boto3.session.Config(s3=style))


@pytest.mark.parametrize("name", calls.CALLS)
def test_it_answers_as_s3_does(fakes, s3, name):
    call, expected = calls.CALLS[name]
    assert calls.outcome(call, s3) == expected


def test_a_presigned_url(fakes, s3):
    assert requests.get(s3.generate_presigned_url("get_object", calls.OBJECT)).content == calls.ROWS


OWN_KEY = {"SSECustomerAlgorithm": "AES256", "SSECustomerKey": "k" * 32}
SHA1_OF_NOTHING = "2jmj7l5rSw0yVb/vlWAYkK/YBwk="


@pytest.mark.parametrize(
    ("writing", "reading", "expected"),
    [
        ({"ContentMD5": "1B2M2Y8AsgTpgAmY7PhCfg=="}, {}, "BadDigest"),
        ({"ChecksumSHA1": SHA1_OF_NOTHING}, {}, "BadDigest"),
        ({"ChecksumAlgorithm": "SHA256"}, {"Range": "bytes=1-"}, b"2"),
        ({"ACL": "bucket-owner-full-access"}, {}, "InvalidArgument"),
        ({"ObjectLockLegalHoldStatus": "ON"}, {}, "NotImplemented"),
        (OWN_KEY, OWN_KEY, b"12"),
        (OWN_KEY, {}, "InvalidRequest"),
        ({}, OWN_KEY, "InvalidRequest"),
    ],
)
def test_options_of_a_write_and_a_read(fakes, s3, writing, reading, expected):
    def round_trip(s3):
        s3.put_object(**calls.NEW, Body=b"12", **writing)
        return calls.read(s3, **calls.NEW, **reading)

    assert calls.outcome(round_trip, s3) == expected


def test_a_write_that_is_refused_after_a_probe_is_no_gap(fakes, s3):
    with fakes.task() as activity:
        assert calls.outcome(lambda s3: s3.head_object(**calls.NEW), s3) == "404"
        assert calls.outcome(lambda s3: s3.put_object(**calls.NEW, ACL="mine"), s3) == "InvalidArgument"
    assert activity.gaps == []


def test_a_checksum_is_given_back(fakes, s3):
    assert s3.put_object(**calls.NEW, ChecksumAlgorithm="SHA1")["ChecksumSHA1"] == SHA1_OF_NOTHING
    assert s3.head_object(**calls.NEW, ChecksumMode="ENABLED")["ChecksumSHA1"] == SHA1_OF_NOTHING


def test_parts_are_paged_and_belong_to_one_key(fakes, s3):
    upload = calls.NEW | {"UploadId": s3.create_multipart_upload(**calls.NEW)["UploadId"]}
    for number in (2, 1):
        s3.upload_part(**upload, PartNumber=number)
    pages = s3.get_paginator("list_parts").paginate(**upload, MaxParts=1)
    assert [[part["PartNumber"] for part in page["Parts"]] for page in pages] == [[1], [2]]
    assert calls.outcome(lambda s3: s3.list_parts(**upload | {"Key": "other"}), s3) == "NoSuchUpload"


@pytest.mark.parametrize(("bucket", "is_gap"), [("lake", True), ("made", False)])
def test_only_a_bucket_that_was_created_is_known_to_have_no_tags(fakes, s3, bucket, is_gap):
    s3.create_bucket(Bucket="made")
    with fakes.task() as activity:
        assert calls.outcome(lambda s3: s3.get_bucket_tagging(Bucket=bucket), s3) == "NoSuchTagSet"
    assert bool(activity.gaps) == is_gap


def test_fail_next_fails_once(fakes, s3):
    fakes.s3.fail_next()
    assert [calls.outcome(calls.CALLS["get"][0], s3) for _ in range(2)] == ["AccessDenied", calls.ROWS]


def test_an_empty_listing_names_the_fixture(fakes, s3):
    with fakes.task() as activity:
        s3.list_objects_v2(Bucket="landing", Prefix="2024/")
    assert list(map(str, activity.gaps)) == [
        "it needs s3://landing/2024/*, which nobody supplied; add fixtures/s3/landing/2024/*"
    ]


def test_old_versions_are_a_gap(fakes, s3):
    s3.put_bucket_versioning(Bucket="lake", VersioningConfiguration={"Status": "Enabled"})
    with fakes.task() as activity:
        assert calls.outcome(calls.CALLS["versions"][0], s3) == "NotImplemented"
    assert list(map(str, activity.gaps)) == ["the fake S3 keeps no old versions of objects"]


def test_a_bug_in_a_fake_is_a_gap(fakes, s3, monkeypatch):
    monkeypatch.setattr(fakes.s3, "read", lambda *_: 1 / 0)
    with fakes.task() as activity:
        assert calls.outcome(calls.CALLS["get"][0], s3) == "NotImplemented"
    assert str(activity.gaps[0]).startswith("a bug in dagtest's fake s3: ZeroDivisionError")


def test_pandas_paths(fakes):
    pytest.importorskip("s3fs")
    pandas = pytest.importorskip("pandas")
    with fakes.task() as activity:
        pandas.read_csv("s3://lake/in/rows.csv").to_csv("s3://fresh/out/rows.csv", index=False)
    assert fakes.s3.get("s3://fresh/out/rows.csv") == b"a,b\n1,2\n"
    assert activity.gaps == []
