"""Operators that send SQL through a database connection."""

from collections.abc import Callable
from typing import Any

from dagtest.inspect.operators.usage import Usage, object_uri
from dagtest.inspect.values import known
from dagtest.model.sql import MADE_UP
from dagtest.model.tables import Mode

_COPY_MODES: dict[str, Mode] = {"APPEND": "append", "REPLACE": "replace"}


def execute_query(hook_type: str | None) -> Callable[[Usage], None]:
    def describe(use: Usage) -> None:
        # One that is passed and blank may come from an environment variable that only production has.
        is_generic = type(use.operator).__name__ == "SQLExecuteQueryOperator"
        if is_generic and not use.get("conn_id") and not use.site.key("conn_id"):
            use.refuse("conn_id", "SQLExecuteQueryOperator has no default connection; pass conn_id")
        # The hook splits only a single string.
        split = use.get("split_statements") if isinstance(use.get("sql"), str) else False
        how = {"autocommit": use.get("autocommit"), "split_statements": split}
        use.database_sql("sql", use.get("conn_id"), hook_type, parameters=parameters(use), **how)

    return describe


def query(field: str, conn_field: str, hook_type: str | None = None) -> Callable[[Usage], None]:
    return lambda use: use.database_sql(field, use.get(conn_field), hook_type, parameters=parameters(use))


def parameters(use: Usage) -> Any:
    values = use.get("parameters")
    if isinstance(values, dict):
        return dict.fromkeys(map(str, values)) or None
    if isinstance(values, list | tuple):
        return [None] * len(values) or None
    return [MADE_UP] if values else None


def generic_transfer(use: Usage) -> None:
    use.database_sql("sql", use.get("source_conn_id"))
    use.database_sql("preoperator", use.get("destination_conn_id"))


def sql_to_s3(use: Usage) -> None:
    query("query", "sql_conn_id")(use)
    key = use.get("s3_key")
    if known(key) and (strip_suffixes := use.get("_strip_suffixes")):
        # Since version 9.13 of the provider, the key ends in the format's own suffix.
        is_gzip = use.get("df_kwargs", "compression") == "gzip"
        key = f"{strip_suffixes(key)}.{use.get('file_format', 'name').lower()}" + (".gz" if is_gzip else "")
    if not use.get("groupby_kwargs") and not use.get("max_rows_per_file"):
        use.touch("s3_key", object_uri("s3", use.get("s3_bucket"), key), "replace")


def sql_to_gcs(conn_field: str, hook_type: str) -> Callable[[Usage], None]:
    def describe(use: Usage) -> None:
        query("sql", conn_field, hook_type)(use)
        if isinstance(filename := use.get("filename"), str):
            use.touch("filename", object_uri("gs", use.get("bucket"), filename.replace("{}", "0")), "replace")

    return describe


def s3_to_redshift(use: Usage) -> None:
    use.touch("s3_key", object_uri("s3", use.get("s3_bucket"), use.get("s3_key")), "read")
    if known(use.get("table")):
        uri = f"redshift://{use.get('schema') or 'public'}.{use.get('table')}".lower()
        mode = _COPY_MODES.get(use.get("method"), "modify")
        use.touch("table", uri, mode, server=use.server(use.get("redshift_conn_id")))


def redshift_to_s3(use: Usage) -> None:
    use.touch("s3_key", object_uri("s3", use.get("s3_bucket"), use.get("s3_key")), "append")


def in_dialect(field: str, dialect: str, driver: str | None = None) -> Callable[[Usage], None]:
    return lambda use: use.sql(field, use.get(field), dialect, driver=driver)


OPERATORS: dict[str, Callable[[Usage], None]] = {
    "SQLExecuteQueryOperator": execute_query(None),
    "MySqlOperator": execute_query("mysql"),
    "PostgresOperator": execute_query("postgres"),
    "SnowflakeOperator": execute_query("snowflake"),
    "SnowflakeSqlApiOperator": in_dialect("sql", "snowflake"),
    "DatabricksSqlOperator": in_dialect("sql", "databricks"),
    "SQLCheckOperator": query("sql", "conn_id"),
    "SQLValueCheckOperator": query("sql", "conn_id"),
    "SQLThresholdCheckOperator": query("sql", "conn_id"),
    "BranchSQLOperator": query("sql", "conn_id"),
    "SqlSensor": query("sql", "conn_id"),
    "GenericTransfer": generic_transfer,
    "SqlToS3Operator": sql_to_s3,
    "MySQLToGCSOperator": sql_to_gcs("mysql_conn_id", "mysql"),
    "PostgresToGCSOperator": sql_to_gcs("postgres_conn_id", "postgres"),
    "S3ToRedshiftOperator": s3_to_redshift,
    "RedshiftToS3Operator": redshift_to_s3,
    "RedshiftDataOperator": in_dialect("sql", "redshift", "redshift-data"),
    "AthenaOperator": in_dialect("query", "athena"),
    "SparkSqlOperator": in_dialect("sql", "spark"),
}
