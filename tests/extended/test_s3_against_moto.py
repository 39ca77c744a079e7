"""moto, which is tested against AWS, must give the answers that the fake S3 is held to."""

import boto3
import moto
import pytest
from support.s3_calls import CALLS, OBJECT, ROWS, outcome

from dagtest.sandbox import Sandbox


@pytest.fixture(scope="module", autouse=True)
def guard(tmp_path_factory):
    """Should moto miss a call, it still cannot leave."""
    with Sandbox(tmp_path_factory.mktemp("scratch"), tmp_path_factory.mktemp("root")).watch():
        yield


@pytest.mark.parametrize("name", CALLS)
def test_moto_agrees(name):
    call, expected = CALLS[name]
    with moto.mock_aws():
        s3 = boto3.client("s3", region_name="us-east-1")
        s3.create_bucket(Bucket="lake")
        s3.put_object(**OBJECT, Body=ROWS)
        assert outcome(call, s3) == expected
