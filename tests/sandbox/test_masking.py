import json

import pytest

from dagtest.model.findings import Location
from dagtest.model.runs import TaskResult
from dagtest.model.settings import Environment
from dagtest.sandbox.masking import Masker

ENVIRONMENT = Environment(
    variables={
        "Slack-Token": "xoxb-1234",
        "config": json.dumps({"db": {"user": "loader", "password": 'p@ss "word"'}, "api_key": [12345678]}),
        "url": "postgres://user:in%2Furi@db.test/x",
        "gcp_credentials": json.dumps({"project_id": "analytics", "pem": "MIIEvQ"}),
        "bucket": "lake-prod",
        "secret": "abc",
    },
    connections={"db": {"login": "reader", "password": "finance", "extra": {"aws_secret_access_key": "wJalr/K7"}}},
    environ={"SENTRY_DSN": "https://public@sentry.test/1", "REGION": "europe"},
)
MASKED = {
    "token xoxb-1234, MIIEvQ.": "token ***, ***.",
    'p@ss "word" p@ss \\"word\\" p%40ss%20%22word%22': "*** *** ***",
    "12345678 in/uri wJalr/K7 https://public@sentry.test/1": "*** *** *** ***",
    "CREDENTIALS 'aws_access_key_id=AK;aws_secret_access_key=s/1;token=t'": (
        "CREDENTIALS 'aws_access_key_id=***;aws_secret_access_key=***;token=***'"
    ),
    "SECRET_ACCESS_KEY\n 'unknown'": "SECRET_ACCESS_KEY\n '***'",
    "mysql://root:un@known@db.test/x": "mysql://root:***@db.test/x",
    "https://api.test/?a=1&api_key=unknown&b=2": "https://api.test/?a=1&api_key=***&b=2",
    "https://hooks.slack.com/services/T0/B0/xyz": "https://hooks.slack.com/services/***",
}


@pytest.mark.parametrize("text", MASKED)
def test_secrets_are_hidden(text):
    assert Masker([ENVIRONMENT]).mask(text) == MASKED[text]


def test_other_text_is_left_alone():
    text = "analytics loader reader lake-prod europe abc https://db.test:8080/a@b WHERE token='x'"
    assert Masker([ENVIRONMENT]).mask(text) == text


def test_structures_are_masked_but_keep_their_names():
    def result(secret):
        value = {secret: [(secret.encode(), 1)]}
        where = Location("dags/finance/a.py", 1)
        return TaskResult(task="finance", state="success", location=where, log=secret, return_value=value)

    assert Masker([ENVIRONMENT]).mask_all([result("finance")]) == [result("***")]
