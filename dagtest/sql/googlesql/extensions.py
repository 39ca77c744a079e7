"""How BigQuery's functions and system variables differ from GoogleSQL's."""

import re

from dagtest.model.tables import Column
from dagtest.sql.googlesql.syntax import SyntaxNode, parse

_FUNCTIONS = {
    "MAX_BY": "CREATE AGGREGATE FUNCTION MAX_BY(x ANY TYPE, y ANY TYPE) AS (ANY_VALUE(x HAVING MAX y))",
    "MIN_BY": "CREATE AGGREGATE FUNCTION MIN_BY(x ANY TYPE, y ANY TYPE) AS (ANY_VALUE(x HAVING MIN y))",
    # Searches every leaf of a value of any type, by reading the tokens of its JSON and skipping the keys.
    "CONTAINS_SUBSTR": r"""
        CREATE FUNCTION CONTAINS_SUBSTR(expression ANY TYPE, search_value STRING) AS ((
          SELECT CASE WHEN LOGICAL_OR(found) THEN TRUE WHEN LOGICAL_OR(found IS NULL) THEN NULL ELSE FALSE END
          FROM (
            SELECT STRPOS(
              NORMALIZE_AND_CASEFOLD(JSON_VALUE(token), NFKC), NORMALIZE_AND_CASEFOLD(search_value, NFKC)
            ) > 0 AS found
            FROM UNNEST(REGEXP_EXTRACT_ALL(TO_JSON_STRING(expression), r'"(?:[^"\\]|\\.)*":?|[^,\[\]{}"]+')) AS token
            WHERE NOT ENDS_WITH(token, ':')
          )
        ))""",
}

_UNDESCRIBED = re.compile(
    r"""(ML|AI|OBJ|BQ|KEYS|AEAD|VECTOR_INDEX)\..* | (ST|S2|DLP)_.* | SEARCH | VECTOR_SEARCH | CONTAINS_SUBSTR
    | BAG_OF_WORDS | TEXT_ANALYZE | TF_IDF | APPENDS | CHANGES | GAP_FILL
    | MEASURE | EXTERNAL_QUERY | EXTERNAL_OBJECT_TRANSFORM | GRAPH_EXPAND""",
    re.IGNORECASE | re.VERBOSE,
)

_ABSENT = re.compile(
    r"""ARRAY_(FILTER|TRANSFORM|INCLUDES(_ALL|_ANY)?|IS_DISTINCT|MAX|MIN|(REMOVE_)?(FIRST|LAST)_N) | APPLY | FLATTEN
    | APPROX_(COSINE_DISTANCE|DOT_PRODUCT|EUCLIDEAN_DISTANCE) | DOT_PRODUCT | L[12]_NORM | MANHATTAN_DISTANCE
    | ELEMENTWISE_(AVG|SUM) | IS_(FIRST|LAST) | SAFE_TO_JSON | TIMESTAMP_FROM_UNIX_\w+ | ZSTD_\w+""",
    re.IGNORECASE | re.VERBOSE,
)

_STRINGS = """
    current_job_id dataset_id dataset_project_id last_job_id location project_id query_label reservation session_id
    time_zone script.job_id error.message error.statement_text error.formatted_stack_trace
"""
_INTEGERS = "row_count script.bytes_billed script.bytes_processed script.num_child_jobs script.slot_ms"
_FRAME = (
    Column("line", "INTEGER"),
    Column("column", "INTEGER"),
    Column("filename", "STRING"),
    Column("location", "STRING"),
)
SYSTEM_VARIABLES = {
    column.name: column
    for column in (
        *(Column(name, "STRING") for name in _STRINGS.split()),
        *(Column(name, "INTEGER") for name in _INTEGERS.split()),
        Column("script.creation_time", "TIMESTAMP"),
        Column("error.stack_trace", "RECORD", "REPEATED", _FRAME),
    )
}
SETTABLE_VARIABLES = ("time_zone", "dataset_id", "dataset_project_id", "query_label", "location", "reservation")


def extension_function(name: str) -> SyntaxNode | None:
    """The definition of a function that BigQuery has, and that GoogleSQL can express."""
    definition = _FUNCTIONS.get(name.upper())
    return parse(definition)[0] if definition else None


def is_absent(function: str) -> bool:
    """Whether GoogleSQL has a function of this name for other engines, and BigQuery does not."""
    return bool(_ABSENT.fullmatch(function))


def is_undescribed(function: str) -> bool:
    """Whether BigQuery has, or may have, a function of this name whose signature we do not know."""
    return bool(_UNDESCRIBED.fullmatch(function))
