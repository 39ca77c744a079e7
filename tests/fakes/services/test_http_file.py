"""fixtures/http.yml."""

import socket
from contextlib import closing

import pytest
from support.repos import HEADER, write

from dagtest.api import Workspace
from dagtest.fakes import Fakes
from dagtest.fakes.web.messages import Request
from dagtest.model.errors import InputError
from dagtest.model.runs import RunRequest
from dagtest.repo.settings import load_settings

REPLIES = """
    - {url: /price, body: 1.10}
    - {url: /page, status: "503", body: }
    - {url: /page, file: replies/page.json}
"""


@pytest.fixture
def http(tmp_path):
    with closing(Fakes(write(tmp_path, {"http.yml": REPLIES, "replies/page.json": "[1]"}))) as fakes:
        yield fakes.http


def get(http, path):
    response = http.answer(Request.build("GET", f"http://localhost{path}", {}, None))
    return response and (response.status, response.body)


def test_replies_come_in_turn_and_start_again_after_a_reset(http):
    assert [get(http, "/page") for _ in range(3)] == [(503, b""), (200, b"[1]"), (200, b"[1]")]
    http.reset()
    assert (get(http, "/page"), get(http, "/price"), get(http, "/other")) == ((503, b""), (200, b"1.10"), None)


def test_a_tests_own_reply_comes_first(http):
    http.add("/price", body="2")
    assert [get(http, "/price") for _ in range(2)] == [(200, b"2")] * 2


@pytest.mark.parametrize(
    "text", ["http:\n  - {url: /a, body: é}\n", "\ufeff- url: /a\r\n  body: é\r\n", "# none\n---\n- {url: /a, body: é}"]
)
def test_other_ways_to_save_the_file(http, tmp_path, text):
    write(tmp_path, {"http.yml": text.encode()})
    assert get(http, "/a") == (200, "é".encode())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("url: /a", "1: write a list of replies"),
        ("- url: /a\n  staus: 200", "2: unknown key 'staus' in a reply; did you mean 'status'"),
        ("- url: /a\n- json: 1", "2: a reply must be a mapping with a 'url'"),
        ("- url: /a\n- url: a", "2: an HTTP stub's URL starts with"),
        ("- {url: /a, status: ok}", "1: 'ok' is no HTTP status"),
        ("- {url: /a, body: {a: 1}}", "1: a reply's body must be text"),
        ("- {url: /a, json: 1, body: a}", "1: 'json' and 'body' exclude each other"),
        ("- url: /a\n  file: none.json", "2: .*none.json does not exist"),
    ],
)
def test_a_mistake_names_its_line(http, tmp_path, text, message):
    write(tmp_path, {"http.yml": text})
    with pytest.raises(InputError, match=f"http.yml:{message}"):
        get(http, "/a")


def test_the_file_serves_parsing_and_runs_and_the_cache_sees_it_change(tmp_path, empty_cache):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/names"
        source = f"""{HEADER}import requests
from airflow.decorators import task
for name in requests.get({url!r}).json():
    with DAG(name, schedule=None):
        task(task_id="get")(lambda: requests.get({url!r}).json())()
"""
        settings = load_settings(write(tmp_path, {"dags/a.py": source}))
        for names in ([], ["a"], ["b", "c"]):
            write(tmp_path, {"fixtures/http.yml": f"- {{url: /names, json: {names}}}" if names else None})
            with Workspace(settings) as workspace:
                assert [dag.dag_id for dag in workspace.check().dags] == names
        with Workspace(settings) as workspace:
            runs = workspace.run([], RunRequest(env="default")).runs
    assert [run.tasks[0].return_value for run in runs] == [["b", "c"]] * 2
