import base64
import json
import pprint
import random
import string

import pytest

from dagtest.model.findings import Location
from dagtest.model.runs import TaskResult
from dagtest.model.settings import Environment
from dagtest.report.masking import Masker
from dagtest.report.secret_values import find_secrets

ENVIRONMENT = Environment(
    variables={
        "Slack-Token": "xoxb-1234",
        "config": json.dumps({"db": {"user": "loader", "password": 'p@ss "word"'}, "api_key": [12345678]}),
        "url": "postgres://user:in%2Furi@db.test/x",
        "gcp_credentials": json.dumps({"project_id": "analytics", "pem": "MIIEvQ9"}),
        "bucket": "lake-prod",
        "secret": "abc",
    },
    connections={"db": {"login": "reader", "password": "finance", "extra": {"aws_secret_access_key": "wJalr/K7"}}},
    environ={"SENTRY_DSN": "https://public@sentry.test/1", "REGION": "europe"},
)
MASKED = {
    "token xoxb-1234, MIIEvQ9.": "token ***, ***.",
    'p@ss "word" p@ss \\"word\\" p%40ss%20%22word%22': "*** *** ***",
    "12345678 in/uri wJalr/K7 https://public@sentry.test/1": "*** *** *** ***",
    "CREDENTIALS 'aws_access_key_id=AK;aws_secret_access_key=s/1;token=t'": (
        "CREDENTIALS 'aws_access_key_id=***;aws_secret_access_key=***;token=***'"
    ),
    "SECRET_ACCESS_KEY\n 'unknown'": "SECRET_ACCESS_KEY\n '***'",
    "mysql://root:un@known@db.test/x": "mysql://root:***@db.test/x",
    "https://api.test/?a=1&api_key=unknown&b=2": "https://api.test/?a=1&api_key=***&b=2",
    "{'Authorization': 'Bearer eyJhbGciOi.x-y'}": "{'Authorization': 'Bearer ***'}",
    "assert 'fina...ance' == 'xoxb-1…'": "assert '***...***' == '***…'",
    "https://hooks.slack.com/services/T0/B0/xyz": "https://hooks.slack.com/services/***",
}


def masker(**variables):
    made = Masker()
    made.add_environments([ENVIRONMENT])
    made.add_values(variables)
    return made


@pytest.mark.parametrize("text", MASKED)
def test_secrets_are_hidden(text):
    assert masker().mask(text) == MASKED[text]


def test_other_text_is_left_alone():
    text = "analytics loader reader lake-prod europe abc https://db.test:8080/a@b WHERE token='x'"
    assert masker().mask(text) == text


def test_structures_are_masked_but_keep_their_names():
    def result(secret):
        value = {secret: [(secret.encode(), 1)]}
        where = Location("dags/finance/a.py", 1)
        return TaskResult(task="finance", state="success", location=where, log=secret, return_value=value)

    assert masker().mask_all([result("finance")]) == [result("***")]


@pytest.mark.parametrize(
    "name",
    ["db_pass", "DB_PWD", "dbPass", "PGPASSWORD", "stripe_key", "stripeKey", "api-token-prod", "github_pat", "auth"],
)
def test_names_of_secrets(name):
    assert list(find_secrets({name: "sk_live_4eC39Hq"})) == ["sk_live_4eC39Hq"]


@pytest.mark.parametrize(
    "values",
    [
        {"cluster_fields": '{"token_transfers": ["asset", "closed_at"]}'},
        {"table_ids": {"token_transfers": "token_transfers_raw"}},
        {"api_key_path": "/home/airflow/keys/key2.json", "secret_name": "db-prod-01", "token_table": "tokens_v2"},
        {"s3_key": "in/2024/a.csv", "partition_key": "day_1", "customer_key": "customer_id"},
        {"passengers": "route_66", "bypass": "route_66", "monkey": "route_66", "use_proxy": "enabled"},
    ],
)
def test_ordinary_values_are_no_secrets(values):
    assert not list(find_secrets(values))


def test_any_long_part_of_a_random_secret_is_hidden():
    chance = random.Random(1)
    for _ in range(50):
        secret = "".join(chance.choices(string.ascii_letters + string.digits, k=120))
        start = chance.randrange(100)
        part = secret[start : start + chance.randrange(8, 100)]
        assert masker(api_token=secret).mask(f"invalid literal: '{part}'") == "invalid literal: '***'"


def test_a_key_is_hidden_line_by_line():
    lines = [base64.b64encode(random.Random(n).randbytes(48)).decode() for n in range(20)]
    key = "\n".join(["-----BEGIN KEY-----", *lines, "-----END KEY-----"])
    for shown in (pprint.pformat({"key": key}), "\n".join(f"INFO {line}" for line in lines), key.replace("\n", "\r\n")):
        masked = masker(ssh_private_key=key).mask(shown)
        assert not any(line[at : at + 8] in masked for line in lines for at in range(56))


@pytest.mark.parametrize("login", ["a", "ab", "abc"])
def test_a_password_is_hidden_in_the_base64_of_a_basic_header(login):
    encoded = base64.b64encode(f"{login}:correct horse".encode()).decode()
    assert encoded[8:16] not in masker(db_pass="correct horse").mask(f"header {encoded}")


def test_what_a_secret_shares_with_ordinary_text_is_left_alone():
    text = "postgresql://loader@db.test:5432/analytics"
    assert masker(dsn="postgresql://loader:x9Kq2mVb7@db.test:5432/analytics").mask(text) == text
