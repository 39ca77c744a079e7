"""The AWS services that have no fake, or only a canned answer."""

import pytest

from dagtest.model.sql import MADE_UP

calls = pytest.importorskip("support.s3_calls")


@pytest.mark.parametrize(
    ("service", "operation"), [("ecs", "list_clusters"), ("sns", "list_topics"), ("lambda", "list_functions")]
)
def test_another_service_is_a_gap(fakes, blocked, session, service, operation):
    with fakes.task() as activity:
        assert calls.outcome(lambda client: getattr(client, operation)(), session.client(service)) == "NotImplemented"
    assert list(map(str, activity.gaps)) == blocked
    assert blocked[0].startswith(f"it calls AWS {service} (")


def test_sts(fakes, session):
    sts = session.client("sts")
    role = sts.assume_role(RoleArn="arn:aws:iam::123456789012:role/loader", RoleSessionName="test")
    assert role["Credentials"]["SessionToken"]
    assert sts.get_caller_identity()["Account"] == "123456789012"


def test_a_secret_is_made_up(fakes, session):
    with fakes.task() as activity:
        assert session.client("secretsmanager").get_secret_value(SecretId="db")["SecretString"] == MADE_UP
    assert "the secret db" in str(activity.gaps[0])
