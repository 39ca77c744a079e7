"""Reading the server's errors: what is missing, and what only this server refuses."""

import re
from typing import NamedTuple

from dagtest.fakes.databases.real.postgres.link import Refusal
from dagtest.sql.text.foreign import find_redshift_word
from dagtest.sql.text.statements import Statement

_MISSING = {
    "table": r'42P01 (?:relation|table|view|materialized view|sequence) "(.+)" does not exist',
    "schema": r'3F000 schema "(.+)" does not exist',
    "function": r"42883 (?:function|procedure) ([^(]+)\(.* does not exist",
    "type": r'42704 type "([^\[]+).*" does not exist',
    "role": r'(?:42704|22023) role "(.+)" does not exist',
    "extension": r'42501 permission denied to create extension "(.+)"',
    "index method": r'42704 data type .* has no default operator class for access method "(gist|gin)"',
    "column": r'42703 column "?(.+?)"?(?: of relation ".+"| named in key)? does not exist',
    "partition": r'23514 no partition of relation "(.+)" found for row',
}
_ONLY_HERE = re.compile(
    r"42501 |58P01 |0A000 (extension|cross-database|ICU|unsupported XML)|53|54"
    r"|42704 (unrecognized configuration|collation|tablespace|server|foreign-data|text search|language|operator class"
    r"|access method|data type \S+ has no default operator class)|3D000 |22023 unrecognized parameter"
)
"""Privileges, files, extensions and limits, all of which production may have otherwise."""
_NEED_TRUE_TYPES = ("42804", "42883", "42803", "42846", "22P02", "22007", "22001", "22003")
_NEWER_SYNTAX = {
    16: re.compile(r" IS (?:NOT )?JSON | JSON_(?:OBJECT|ARRAY)(?:AGG)? \( | \d+(?:_\d+)+ | 0[XOB]\w+ "),
    17: re.compile(r" JSON_(?:TABLE|VALUE|QUERY|EXISTS) \( | MERGE .* (?:RETURNING|BY SOURCE|BY TARGET) | AT LOCAL "),
    18: re.compile(r" \) VIRTUAL | WITHOUT OVERLAPS | NOT ENFORCED | RETURNING WITH "),
}


class Missing(NamedTuple):
    kind: str
    name: str
    """As the statement spelt it, with or without a schema."""


def find_missing(refusal: Refusal) -> Missing | None:
    for kind, pattern in _MISSING.items():
        if found := re.fullmatch(pattern, f"{refusal.state} {refusal.text}", re.DOTALL):
            return Missing(kind, found[1])
    return None


def needs_true_types(refusal: Refusal) -> bool:
    """Whether the real table's types or keys might not give this error."""
    return refusal.state in _NEED_TRUE_TYPES


def find_limit(refusal: Refusal, statement: Statement, version: str) -> str | None:
    """Why production may run a statement that this server refused."""
    if _ONLY_HERE.match(f"{refusal.state} {refusal.text}"):
        return f"dagtest's throwaway Postgres does not allow this ({refusal.text})"
    if refusal.state.startswith("42") and find_redshift_word(statement) is not None:
        return "dagtest's Postgres does not support Redshift's SQL; give the connection the type redshift"
    if refusal.state != "42601":
        return None
    major = int(re.split(r"\D", version)[0])
    needed = [newer for newer, syntax in _NEWER_SYNTAX.items() if newer > major and statement.find(syntax) is not None]
    if refusal.text.endswith("in FROM must have an alias"):
        needed.append(16)
    return f"this needs Postgres {max(needed)}, and dagtest found {version} ({refusal.text})" if needed else None


def failing_sql(refusal: Refusal, sql: str) -> str:
    """Inside a routine, the server names the statement that failed."""
    inner = re.match(r'SQL statement "(.*?)"\n(?:PL/|SQL )', refusal.fields.get("W", ""), re.DOTALL)
    return refusal.fields.get("q") or (inner[1] if inner else sql)
