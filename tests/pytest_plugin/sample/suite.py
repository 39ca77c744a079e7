"""A user's tests, which test_python_api.py runs on a copy of this folder."""

import datetime
import logging
import os
import socket
import warnings
from pathlib import Path
from unittest import mock

import pytest
import tax
from airflow.models import Variable
from airflow.providers.postgres.hooks.postgres import PostgresHook
from hypothesis import given, settings

import dagtest
from dagtest import strategies

SALES = [{"shop": "a", "amount": 1}]


@pytest.fixture
def other_machine():
    """A server of our own, on an address that dagtest does not take for this machine's."""
    with socket.create_server(("127.0.0.2", 0)) as server:
        yield "http://{}:{}".format(*server.getsockname())


def test_a_variable_of_one_test_does_not_shape_the_parse(dags, monkeypatch):
    monkeypatch.setenv("SHOP", "mine")
    assert dags["till"].module.SHOP == "test-shop"


def test_structure(dags):
    assert sorted(dags) == ["odd", "till"]
    assert dags["till"].edges == {("net", "gross")}
    assert set(dags["till"].tasks) == {"net", "gross", "stamp"}


def test_misspelt_ids_get_a_suggestion(dags):
    with pytest.raises(KeyError, match="did you mean 'till'"):
        dags["til"]
    with pytest.raises(KeyError, match="did you mean 'gross'"):
        dags["till"].tasks["gros"]
    with pytest.raises(KeyError, match="did you mean 'net'"):
        dags["till"].run("net")["nett"]
    with pytest.raises(Exception, match="did you mean 'net'"):
        dags["till"].run(stubs={"nett": 1})


def test_patches_reach_helpers_and_the_dag_file(dags, monkeypatch):
    monkeypatch.setattr(tax, "rate", lambda: 0.5)
    with mock.patch.object(dags["till"].module, "discount", return_value=20):
        assert dags["till"].run("gross", with_upstream=True)["gross"].return_value == 120


def test_patches_are_gone(dags):
    assert dags["till"].run()["gross"].return_value == 125


def test_variables_stubs_and_environments(dags):
    assert dags["till"].run("net", variables={"price": 7})["net"].return_value == 7
    assert dags["till"].run("net", env="live")["net"].return_value == 900
    assert dags["till"].run("gross", stubs={"net": 8})["gross"].return_value == 10
    assert dags.in_env("live")["till"].module.SHOP == "none"


def test_a_plain_function_sees_the_variables(dags):
    assert dags["till"].function("net")() == 100
    assert dags["odd"].function("double")(4) == 8


def test_render(dags):
    assert dags["till"].render("stamp", date=datetime.date(2024, 2, 29))["bash_command"] == "echo 2024-02-29 100"


def test_tasks_see_what_tests_set_and_nothing_of_the_shell(dags, monkeypatch):
    monkeypatch.setenv("FROM_TEST", "1")
    assert "SHELL_SECRET" not in os.environ
    assert dags["odd"].run("variables")["variables"].return_value == {
        "SHOP": "test-shop",
        "SET_WHILE_PARSING": "yes",
        "FROM_CONFTEST": "1",
        "FROM_TEST": "1",
        "SHELL_SECRET": None,
    }


def test_other_tests_keep_the_shell_and_get_the_fixtures_variables():
    assert os.environ["SHELL_SECRET"] == "hush"
    assert Variable.get("price") == "100"


def test_a_failure_shows_the_users_frame_and_log(dags):
    with pytest.raises(dagtest.TaskFailed, match=r"(?s)till\.dag\.py:\d+: ZeroDivisionError.*return 1 / .*dividing"):
        dags["odd"].run("divide", conf={"by": 0})


def test_a_task_that_was_not_run_is_never_quiet(dags, other_machine):
    with pytest.raises(dagtest.TaskNotRun, match=r"127\.0\.0\.2"):
        dags["odd"].run("fetch", variables={"rates_url": other_machine})
    with pytest.warns(UserWarning, match="fetch was not run"):
        assert dags["odd"].run("fetch", check=False)["fetch"].state == "not_run"


def test_http_replies(dags, http, other_machine):
    http.add("/rates", json={"NOK": 11.5})
    assert dags["odd"].run("fetch", variables={"rates_url": f"{other_machine}/rates"})["fetch"].return_value == 11.5
    assert len(http.calls) == 1


def test_a_failed_call_is_retried(dags, postgres):
    postgres.load("sales", SALES)
    postgres.fail_next()
    result = dags["odd"].run("count")["count"]
    assert (result.return_value, result.tries) == (1, 2)


def test_hooks_reach_the_fake_and_no_earlier_rows(postgres):
    assert postgres.tables() == []
    postgres.load("sales", SALES)
    assert PostgresHook("db").get_records("SELECT shop FROM sales") == [("a",)]


def test_a_task_may_write_to_tmp_path_and_not_to_the_repository(dags, monkeypatch, tmp_path):
    monkeypatch.setattr(tax, "rate", lambda: (tmp_path / "note").write_text("x"))
    dags["till"].run()
    assert (tmp_path / "note").read_text() == "x"
    monkeypatch.setattr(tax, "rate", lambda: Path(tax.__file__).with_name("note").write_text("x"))
    with pytest.raises(dagtest.TaskNotRun, match="it writes to"):
        dags["till"].run()


def test_mapped_results(dags):
    run = dags["odd"].run("double")
    assert [result.return_value for result in run.instances("double")] == [2, 4]
    assert run["double[1]"].return_value == 4


def test_warnings_and_caplog_still_work(dags, caplog):
    dags["till"].run("net")
    logging.getLogger("mine").warning("noted")
    assert "noted" in caplog.text
    with warnings.catch_warnings(record=True) as seen:
        warnings.warn("heard", stacklevel=1)
    assert len(seen) == 1


@settings(max_examples=6, derandomize=True, database=None)
@given(sales=strategies.rows({"shop": "STRING", "amount": "INTEGER"}, extremes=False))
def test_each_example_starts_afresh(dags, postgres, sales):
    assert postgres.tables() == []
    postgres.load("sales", sales, schema={"shop": "STRING", "amount": "INTEGER"})
    assert dags["odd"].run("count")["count"].return_value == len(sales)
