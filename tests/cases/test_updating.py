import re
from textwrap import dedent, indent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.cases import Canned, cases_in

from dagtest import strategies
from dagtest.cases.expectations import mismatches
from dagtest.cases.filling import observe, steady
from dagtest.cases.refreshing import refreshed
from dagtest.cases.updating import FileUpdate
from dagtest.model.errors import InputError
from dagtest.repo.fixtures.tables import coerce_rows

ROWS = Canned([{"id": 1, "road": "E6", "km": 2.5}, {"id": 2, "road": "E18", "km": None}])
HEAD, TAIL = "tests:\n  - name: a\n    expect:\n", "\n  # The next.\n  - {name: b, expect: {returns: {t: 0}}}\n"


def mask(text):
    return text.replace("hunter2", "***")


def update(folder, text, results):
    case = cases_in(folder, text)[0]
    file = FileUpdate(case.path, case.source, mask)
    case, _ = file.change(case, {"expect": refreshed(case, results, {})})
    file.save()
    return case, case.path.read_text(encoding="utf-8")


def in_case(expect):
    return HEAD + indent(dedent(expect).strip("\n").rstrip(), " " * 6) + "\n" + TAIL


@pytest.mark.parametrize(
    ("before", "results", "after"),
    [
        ("mysql: {t: [{id: 2}, {id:   1}]}", ROWS, "mysql: {t: [{id: 2}, {id:   1}]}"),
        ("mysql: {t: [{id: 1}]}  # ids", ROWS, "mysql: {t: [{id: 1}, {id: 2}]}  # ids"),
        ("mysql:\n  t: {count: 5}  # all", ROWS, "mysql:\n  t: {count: 2}  # all"),
        (
            "mysql:\n  t:  # to do",
            ROWS,
            "mysql:\n  t:  # to do\n    - {id: 1, road: E6, km: 2.5}\n    - {id: 2, road: E18, km: null}",
        ),
        (
            "mysql:\n  t:\n  - id: 1  # key\n    # the '#1' road\n    ROAD: '#1'\n  - {id: 2}",
            ROWS,
            "mysql:\n  t:\n  - id: 1  # key\n    # the '#1' road\n    ROAD: E6\n  - {id: 2}",
        ),
        (
            "mysql:\n  t:\n    - {id: 1}\n    - id: 7  # old\n      road: 'a # b'",
            ROWS,
            "mysql:\n  t:\n    - {id: 1}\n    # old\n    - {id: 2, road: E18}",
        ),
        ("mysql:\n  t:\n    - {id: 1}  # one", Canned([]), "mysql:\n  t: []  # one"),
        (
            "mysql:\n  t:\n    ordered: true\n    rows:\n      - {id: 2}\n      - {id: 1}\n      - {id: 0}",
            ROWS,
            "mysql:\n  t:\n    ordered: true\n    rows:\n      - {id: 1}\n      - {id: 2}",
        ),
        ("mysql:\n  t:\n    - {id: 1, gone: 1}", ROWS, "mysql:\n  t:\n    - {id: 1}\n    - {id: 2}"),
        ("returns:\n  t: 1  # why", Canned(value={"a": "1"}), 'returns:\n  t:  # why\n    a: "1"'),
        ("returns:\n  t:\n    a: 1  # x\n    b: 2", Canned(value=None), "returns:\n  t: null\n  # x"),
        ("returns:\n  t: [1, 2]", Canned(value={"a": 1}), "returns:\n  t:\n    a: 1"),
        ("returns:\n  t:\n    - 1\n    - 2", Canned(value=[3]), "returns:\n  t: [3]"),
        ("s3:\n  b/k: |\n    old\n    # text", Canned(data=b"a\nb\n"), "s3:\n  b/k: |\n    a\n    b"),
        ("s3:\n  b/k: {json: [1]}", Canned(data=b'["1"]'), 's3:\n  b/k: {json: ["1"]}'),
        ("states: {t: failed}", Canned(), "states: {t: success}"),
    ],
)
def test_only_what_differs_is_rewritten(tmp_path, before, results, after):
    case, text = update(tmp_path, in_case(before), results)
    assert text == in_case(after)
    assert list(mismatches(case, results)) == []


def test_what_cannot_be_refreshed_still_fails(tmp_path):
    before = in_case("mysql:\n  t: {contains: [{id: 3}]}")
    case, text = update(tmp_path, before, ROWS)
    assert text == before
    assert len(list(mismatches(case, ROWS))) == 1


def test_an_anchor_that_another_case_uses_is_not_changed(tmp_path):
    text = "tests:\n- {name: a, expect: &same {returns: {t: 1}}}\n- {name: b, expect: *same}\n"
    with pytest.raises(InputError, match="shared anchor"):
        update(tmp_path, text, Canned(value=2))
    assert (tmp_path / "x.test.yml").read_text() == text


def test_a_secret_is_never_written(tmp_path):
    results = Canned(value={"token": "hunter2"})
    assert observe(results, mask) == {"returns": {}}
    with pytest.raises(InputError, match="would write a secret"):
        update(tmp_path, in_case("returns: {t: 1}"), results)


def test_what_differs_between_two_runs_is_not_proposed():
    def observed(stamp):
        tables = {"t": [{"id": 1, "at": stamp}], "log": [{"at": stamp}], "big": [{"id": 1}] * 101}
        return {"mysql": tables, "s3": {"b/a": b"a", "b/b": stamp.encode()}, "returns": {"job": stamp, "n": 1}}

    assert steady(observed("1"), observed("2")) == {
        "mysql": {"t": [{"id": 1}], "log": {"count": 1}, "big": {"count": 101}},
        "s3": {"b/a": "a", "b/b": {"exists": True}},
        "returns": {"n": 1},
    }


_TYPES = ("STRING", "BYTES", "INTEGER", "FLOAT", "NUMERIC", "BOOLEAN", "DATE", "TIME", "DATETIME", "TIMESTAMP", "JSON")
_SCHEMA = [{"name": name.lower(), "type": name} for name in _TYPES]
_SCHEMA += [{"name": "list", "type": "RECORD", "mode": "REPEATED", "fields": _SCHEMA[:1]}]
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | st.text("a1 #:-\n'\"æ{,", max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("a1 :", max_size=2), inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=25)
@given(st.lists(st.tuples(strategies.rows(_SCHEMA, max_size=3), _JSON, st.text(max_size=9)), min_size=2, max_size=2))
def test_an_updated_case_passes_whatever_the_data(tmp_path, rounds):
    text = in_case("mysql:\n  t:  # one\nreturns:\n  t: 0  # two\ns3:\n  b/k: a  # three")
    for rows, value, content in rounds:
        results = Canned(data=content.encode(), value=value)
        results.table = lambda *_, rows=rows: coerce_rows(rows, _SCHEMA)
        case, text = update(tmp_path, text, results)
        assert (case.fault, list(mismatches(case, results))) == (None, []), text
        assert re.findall(r"# (one|two|three)$", text, re.MULTILINE) == ["one", "two", "three"]
        assert text.endswith(TAIL)


def test_workers_that_update_one_file_keep_each_others_changes(tmp_path):
    cases = cases_in(
        tmp_path, "tests:\n" + "".join(f"  - {{name: {name}, expect: {{returns: {{t: 0}}}}}}\n" for name in "abc")
    )
    first, second, late = (FileUpdate(cases[0].path, cases[0].source, mask) for _ in range(3))
    for file, case, value in zip((first, second, first, late), (*cases, cases[0]), range(1, 5), strict=True):
        file.change(case, {"expect": {"returns": {"t": value}}})
    second.save()
    first.save()
    with pytest.raises(InputError, match="the case changed while pytest ran"):
        late.save()
    assert re.findall(r"t: (\d)", cases[0].path.read_text()) == ["1", "2", "3"]
