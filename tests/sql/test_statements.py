import pytest

from dagtest.sql.text.statements import split, split_dump


@pytest.mark.parametrize(
    ("dialect", "script", "expected"),
    [
        ("mysql", "SELECT ';\\''; ; # a;\nSELECT `;`", ["SELECT ';\\''", "SELECT `;`"]),
        ("postgres", "SELECT '\\'; DO $a$ ; $a$ /* /* ; */ ; */", ["SELECT '\\'", "DO $a$ ; $a$"]),
        ("bigquery", "SELECT '''a';'''; SELECT 2", ["SELECT '''a';'''", "SELECT 2"]),
        ("mysql", "CREATE TABLE event (begin INT); SELECT 1", ["CREATE TABLE event (begin INT)", "SELECT 1"]),
        (
            "mysql",
            "CREATE PROCEDURE p() BEGIN CASE WHEN 1 THEN DO 1; END CASE; END; SELECT 1",
            ["CREATE PROCEDURE p() BEGIN CASE WHEN 1 THEN DO 1; END CASE; END", "SELECT 1"],
        ),
    ],
)
def test_splitting(dialect, script, expected):
    assert [statement.text for statement in split(script, dialect)] == expected


def test_a_dumps_statements_keep_their_offsets():
    script = "DELIMITER $$\nSELECT 1 $$\nDELIMITER ;\nSELECT 2;"
    assert [script[one.start : one.end] for one in split_dump(script, "mysql")] == ["SELECT 1", "SELECT 2"]
