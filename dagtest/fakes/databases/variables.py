"""Server settings: what clients may read, and what they may change."""

import re
from fnmatch import fnmatchcase

from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, REDSHIFT, Flavour

Setting = str | int

_POSTGRES: dict[str, Setting] = {
    "server_version": "16.4", "server_version_num": "160004", "server_encoding": "UTF8", "client_encoding": "UTF8",
    "datestyle": "ISO, MDY", "intervalstyle": "postgres", "timezone": "UTC", "integer_datetimes": "on",
    "standard_conforming_strings": "on", "transaction_isolation": "read committed", "max_identifier_length": "63",
    "default_transaction_isolation": "read committed", "transaction_read_only": "off", "application_name": "",
    "default_table_access_method": "heap",
}  # fmt: skip
DEFAULT_SETTINGS: dict[Flavour, dict[str, Setting]] = {
    MYSQL: {
        "version": "8.0.40", "version_comment": "dagtest", "autocommit": 1, "foreign_key_checks": 1, "unique_checks": 1,
        "sql_mode": "ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,"
        "NO_ENGINE_SUBSTITUTION",
        "transaction_isolation": "REPEATABLE-READ", "transaction_read_only": 0, "lower_case_table_names": 0,
        "time_zone": "+00:00", "system_time_zone": "UTC", "max_allowed_packet": 16 << 20, "group_concat_max_len": 1024,
        "character_set_client": "utf8mb4", "character_set_connection": "utf8mb4", "character_set_results": "utf8mb4",
        "character_set_server": "utf8mb4", "character_set_database": "utf8mb4", "local_infile": 1, "sql_notes": 1,
        "collation_connection": "utf8mb4_0900_ai_ci", "collation_server": "utf8mb4_0900_ai_ci", "wait_timeout": 28800,
        "auto_increment_increment": 1, "sql_safe_updates": 0, "sql_log_bin": 1,
    },
    POSTGRES: _POSTGRES,
    REDSHIFT: _POSTGRES | {"server_version": "8.0.2", "standard_conforming_strings": "off"},
}  # fmt: skip
VERSIONS = {
    MYSQL: "8.0.40",
    POSTGRES: "PostgreSQL 16.4 (dagtest)",
    REDSHIFT: "PostgreSQL 8.0.2 (dagtest), Redshift 1.0.0",
}

_HARMLESS = (
    "autocommit", "foreign_key_checks", "group_concat_max_len",  # The fake honours these three.
    "unique_checks", "sql_notes", "sql_log_bin", "sql_big_selects", "local_infile", "gtid_purged", "max_execution_time",
    "max_allowed_packet", "cte_max_recursion_depth", "optimizer_*", "innodb_*", "information_schema_stats_expiry",
    "character_set_*", "collation_connection", "*timeout", "*_mem", "*_size", "*_cost", "*isolation", "*_workers*",
    "*_messages", "application_name", "query_group", "wlm_*", "enable_*", "synchronous_commit", "jit", "role",
    "row_security", "check_function_bodies", "xmloption", "default_tablespace", "default_table_access_method",
    "extra_float_digits", "analyze_threshold_percent", "*.*",
)  # fmt: skip
"""Settings that may take any value."""
_FIXED = {
    "time_zone": r"[+-]\d\d?:\d\d|UTC|SYSTEM|\w+/[\w/+-]+",
    "timezone": r"(Etc/)?(UTC|GMT)|0",
    "client_encoding": r"UTF-?8|UNICODE",
    "datestyle": r"ISO(, ?MDY)?",
    "standard_conforming_strings": "on",
    "sql_safe_updates": "0",
    "enable_case_sensitive_*": "false|off",
    "enable_numeric_rounding": "false|off",
    "sql_mode": r"(?!.*(ANSI|PIPES|NO_BACKSLASH|NO_AUTO_VALUE|PAD_CHAR|NO_UNSIGNED)).*",
}
"""Settings that change answers, with the values under which the fake's answers stay right."""


def check_setting(name: str, value: Setting) -> None:
    rules = (*_FIXED.items(), *((pattern, "(?s).*") for pattern in _HARMLESS))
    allowed = next((values for pattern, values in rules if fnmatchcase(name, pattern)), None)
    if not (allowed and re.fullmatch(allowed, str(value), re.IGNORECASE)):
        raise UnsupportedError(f"setting {name} to {value!r}")
