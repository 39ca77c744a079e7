"""Telling GoogleSQL from BigQuery's legacy SQL."""

import re

from dagtest.sql.fault import SqlMistake
from dagtest.sql.text.statements import split

_PREFIX = re.compile(r"\s*#(standard|legacy)SQL\b", re.IGNORECASE)
_GOOGLESQL_ONLY = re.compile(
    r"^ (WITH|INSERT|UPDATE|DELETE|MERGE|CREATE|DROP|ALTER|TRUNCATE|DECLARE|BEGIN|CALL|EXPORT|ASSERT|SET) | (`) "
    r"| (UNNEST|SAFE_CAST|COUNTIF|EXTRACT|ARRAY_AGG|STRING_AGG|SAFE_DIVIDE|DATE_SUB|DATE_DIFF|DATE_TRUNC|USING) \( "
    r"| (UNION) (?:ALL|DISTINCT) | SELECT (DISTINCT) | (DATE|TIMESTAMP|DATETIME) ' | \* (EXCEPT) \( | (@\w+) "
    r"| (INTERVAL) 0 | (INFORMATION_SCHEMA) "
)


def is_legacy(sql: str, by_default: bool) -> bool:
    prefix = _PREFIX.match(sql)
    return prefix[1].lower() == "legacy" if prefix else by_default


def find_googlesql(sql: str) -> SqlMistake | None:
    for statement in split(sql, "bigquery"):
        if (index := statement.find(_GOOGLESQL_ONLY)) is not None:
            token = statement.tokens[index]
            message = f"this query is sent as legacy SQL, which cannot read {token.text}"
            return SqlMistake(
                "legacy", token.start, message, 'pass use_legacy_sql=False, or "useLegacySql": False in a job'
            )
    return None
