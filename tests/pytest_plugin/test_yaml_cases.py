"""YAML cases as pytest items, and --dagtest-update."""

import re
import socket
from textwrap import dedent

import pytest
from support.pytest_runs import run_pytest
from support.repos import write

_CASES = """\
dag: odd
x-sales: &sales
  postgres:
    sales: [{shop: a, amount: 1}, {shop: a, amount: 2}, {shop: b, amount: 5}]
tests:
  - {name: rows, tasks: total, given: *sales, expect: {postgres: {totals: [{amount: 5}, {shop: a, amount: 3}]}}}
  - {name: files, tasks: total, given: {postgres: {sales: {file: in.csv}}}, expect: {postgres: {totals: {file: o.csv}}}}
  - {name: contains, tasks: total, given: *sales, expect: {postgres: {totals: {contains: [{shop: b}], count: 2}}}}
  - {name: mapped, tasks: double, expect: {returns: {double: [2, 4], "double[0]": 2}}}
  - {name: stub, dag: till, tasks: gross, given: {stubs: {net: 4}}, expect: {returns: {gross: 5}}}
  - {name: env, dag: till, tasks: net, given: {env: live}, expect: {returns: {net: 900}}}
  - {name: failure, tasks: divide, given: {conf: {by: 0}}, expect: {failure: {task: divide, contains: by zero}}}
  - name: http
    tasks: fetch
    given:
      variables: {rates_url: "http://127.0.0.1:PORT/rates"}
      http: [{url: /rates, json: {NOK: 11.5}}]
    expect: {returns: {fetch: 11.5}}
  - {name: bad rows, tasks: total, given: *sales, expect: {postgres: {totals: [{shop: a, amount: 4}, {shop: b}]}}}
  - {name: bad column, tasks: total, given: *sales, expect: {postgres: {totals: [{amont: 4}]}}}
  - {name: bad table, tasks: total, given: *sales, expect: {postgres: {total: []}}}
  - {name: bad count, tasks: total, given: *sales, expect: {postgres: {totals: {count: 3}}}}
  - {name: bad return, tasks: double, expect: {returns: {"double[1]": "4"}}}
  - {name: bad task, tasks: doubel, expect: {states: {double: success}}}
  - {name: bad dag, dag: od, expect: {states: {double: success}}}
  - {name: bad key, tasks: double, expects: {}}
  - {name: bad blank, tasks: double, expect: {}}
  - {name: bad success, tasks: divide, given: {conf: {by: 1}}, expect: {failure: {task: divide}}}
  - {name: bad crash, tasks: [divide, double], given: {conf: {by: 0}}, expect: {returns: {double: [2, 4]}}}
  - {name: bad gap, tasks: [count, double], expect: {returns: {double: [2, 4]}}}
  - {name: bad given, tasks: total, given: {postgres: {sale: [{shop: a}]}}, expect: {postgres: {totals: []}}}
"""
_MESSAGES = {
    "bad rows": r":19: totals: the rows differ: 1 changed, 1 as expected\n.*amount\n  ~ 'a' +3 \(expected 4\)",
    "bad column": r":20: the table has no column 'amont'; did you mean 'amount'\?\n.*shop",
    "bad table": r":21: there is no table total; the run wrote public.totals",
    "bad count": r":22: totals: the count of rows is 2, not 3",
    "bad return": r':23: double\[1\]: it is 4, not "4"',
    "bad task": r":24: odd has no task 'doubel'; did you mean 'double'",
    "bad dag": r":25: no DAG has the id 'od' in test; did you mean 'odd'",
    "bad key": r":26: unknown key 'expects' in a case; did you mean 'expect'",
    "bad blank": r":27: 'expect' is empty",
    "bad success": r":28: divide: it was to fail, but its state is success",
    "bad crash": r":29: divide failed in odd at dags/till.dag.py:\d+: ZeroDivisionError",
    "bad gap": r":30: count was not run: .*\n  error: (?s:.*)\n  help: .*fixtures/postgres",
    "bad given": r":31: total was not run(.|\n)*:31: no task used the given table sale",
}


@pytest.fixture(scope="module")
def outcome(sample):
    files = {
        "tests/in.csv": "shop;amount\nc;7\n",
        "tests/o.csv": "amount\n7\n",
        "tests/unreadable.test.yaml": "tests:\n\t- name: x\n",
        "dags/till.test.yml": "tests: [{name: two DAGs, expect: {returns: {net: 100}}}]",
    }
    with socket.create_server(("127.0.0.1", 0)) as silent:
        files["tests/all.test.yml"] = _CASES.replace("PORT", str(silent.getsockname()[1]))
        return run_pytest(write(sample, files), "-m", "dag_case")


def test_right_cases_pass(outcome):
    right = {name: state for name, state in outcome.states.items() if re.match(r"all.test.yml::(?!bad)", name)}
    assert list(right.values()) == ["passed"] * 8, outcome.output


@pytest.mark.parametrize(("name", "message"), _MESSAGES.items())
def test_a_wrong_case_fails_at_its_line(outcome, name, message):
    assert re.match(f"tests/all.test.yml{message}", outcome.messages[f"all.test.yml::{name}"])


def test_a_faulty_file_fails_alone(outcome):
    assert outcome.messages["unreadable.test.yaml::file"].startswith(
        "tests/unreadable.test.yaml:2: the line is indented"
    )
    assert "till.dag.py defines" in outcome.messages["till.test.yml::two DAGs"]


def test_update_fills_in_and_refreshes_and_keeps_comments(sample):
    before = """\
        # Totals.
        dag: odd
        tests:
          - name: blank  # new
            tasks: [total, double]
            given:
              date: 2024-05-01
              postgres: &sales
                sales: [{shop: a, amount: 1}, {shop: b, amount: 5}, {shop: "NO", amount: 7}]

          - name: stale
            tasks: total
            given: {postgres: *sales}
            expect:
              postgres:
                totals:
                  # The first shop.
                  - {shop: a,   amount: 2}  # sold one
                  - {shop: gone, amount: 0}  # closed
                  - shop: b  # as it was
                    amount: 5
          - name: crashes
            tasks: divide
            given: {conf: {by: 0}}
        """
    filled = """\
            expect:
              postgres:
                public.totals:
                  - {shop: "NO", amount: 7}
                  - {shop: a, amount: 1}
                  - {shop: b, amount: 5}
              returns:
                double: [2, 4]
        """
    after = (
        before.replace("7}]\n", f"7}}]\n{filled.rstrip(' ')}")
        .replace("  amount: 2}", "  amount: 1}")
        .replace("- {shop: gone, amount: 0}  # closed", "# closed")
        .replace("amount: 5\n", 'amount: 5\n                  - {shop: "NO", amount: 7}\n')
    )
    path = sample / "tests" / "update.test.yml"
    write(sample, {"tests/update.test.yml": ("\ufeff" + dedent(before)).replace("\n", "\r\n").encode()})
    updated = run_pytest(sample, "--dagtest-update", "tests/update.test.yml")
    assert list(updated.states.values()) == ["passed", "passed", "failure"], updated.output
    assert "updated `expect` in 2 cases" in updated.output
    assert sorted(path.read_bytes().decode().split("\r\n")) == sorted(("\ufeff" + dedent(after)).split("\n"))
