"""Operators that send SQL through a database connection."""

import re
from collections.abc import Callable
from typing import Any

from dagtest.airflow.providers import exported_key
from dagtest.inspect.operators.storage import Endpoint, numbered_files, objects
from dagtest.inspect.operators.usage import Usage, object_uri
from dagtest.inspect.values import dig, known, looks_like_sql, strings
from dagtest.model.sql import MADE_UP, TableChange
from dagtest.model.tables import Mode

_NOT_BY_POSITION = re.compile(r"\b(JSON|AVRO|MANIFEST|PARTITION)\b", re.IGNORECASE)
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


def queries(*fields: str) -> Callable[[Usage], None]:
    def describe(use: Usage) -> None:
        for field in fields:
            use.database_sql(field, use.get("conn_id"))

    return describe


def threshold_check(use: Usage) -> None:
    """A threshold is a number or a query."""
    queries("sql", *(field for field in ("min_threshold", "max_threshold") if looks_like_sql(use.get(field))))(use)


def generic_transfer(use: Usage) -> None:
    use.database_sql("sql", use.get("source_conn_id"))
    use.database_sql("preoperator", use.get("destination_conn_id"))
    use.database_table("destination_table", use.get("destination_conn_id"), None, "append")


def fill_table(field: str) -> Callable[[Usage], None]:
    def describe(use: Usage) -> None:
        queries("preoperator", "postoperator")(use)
        use.database_table(field, use.get("conn_id"), None, "append")

    return describe


def to_mysql(source_type: str) -> Callable[[Usage], None]:
    def describe(use: Usage) -> None:
        use.database_sql("sql", use.get(f"{source_type}_conn_id"), source_type)
        for field in ("mysql_preoperator", "mysql_postoperator"):
            use.database_sql(field, use.get("mysql_conn_id"), "mysql")
        use.database_table("mysql_table", use.get("mysql_conn_id"), "mysql", "append")

    return describe


def s3_to_mysql(use: Usage) -> None:
    use.touch("s3_source_key", object_uri("s3", None, use.get("s3_source_key")), "read")
    use.database_table("mysql_table", use.get("mysql_conn_id"), "mysql", "append")


def s3_to_sql(use: Usage) -> None:
    objects(Endpoint("read", "s3", "s3_bucket", "s3_key"))(use)
    use.database_table("table", use.get("sql_conn_id"), None, "append")


def cloud_sql(use: Usage) -> None:
    kind = dig(use.env.connections.get(use.get("gcp_cloudsql_conn_id")), "extra", "database_type")
    use.sql("sql", use.get("sql"), kind if kind in ("mysql", "postgres") else None, parameters=parameters(use))


def sql_to_s3(use: Usage) -> None:
    key = exported_key(use.operator) if known(use.get("s3_key")) else None
    is_one_file = not use.get("groupby_kwargs") and not use.get("max_rows_per_file")
    uri = object_uri("s3", use.get("s3_bucket"), key) if is_one_file else None
    is_reshaped = any(use.get(field, "columns") for field in ("df_kwargs", "pd_kwargs"))
    is_in_order = str(use.get("file_format", "name")).lower() in ("csv", "parquet") and not is_reshaped
    exported_to = uri if is_in_order else None
    use.database_sql("query", use.get("sql_conn_id"), parameters=parameters(use), exported_to=exported_to)
    use.touch("s3_key", uri, "replace")


def sql_to_gcs(conn_field: str, hook_type: str) -> Callable[[Usage], None]:
    def describe(use: Usage) -> None:
        uri = numbered_files(use)
        is_in_order = use.get("export_format") == "csv" and not use.get("exclude_columns")
        how = {"parameters": parameters(use), "exported_to": uri if is_in_order else None}
        use.database_sql("sql", use.get(conn_field), hook_type, **how)

    return describe


def s3_to_redshift(use: Usage) -> None:
    source, conn_id = object_uri("s3", use.get("s3_bucket"), use.get("s3_key")), use.get("redshift_conn_id")
    use.touch("s3_key", source, "read")
    mode = _COPY_MODES.get(use.get("method"), "modify")
    if access := use.access("table", use.database_uri("table", None, "redshift"), mode, server=use.server(conn_id)):
        by_name = _NOT_BY_POSITION.search(" ".join(strings(use.get("copy_options"))))
        sources = [f"{source}*"] if source and not by_name else []
        use.add_change(TableChange(access, loaded_from=sources, column_list=list(strings(use.get("column_list")))))


def redshift_to_s3(use: Usage) -> None:
    conn_id, key = use.get("redshift_conn_id"), use.get("s3_key")
    if known(key) and use.get("table") and use.get("table_as_file_name"):
        key = f"{key}/{use.get('table')}_"
    prefix = object_uri("s3", use.get("s3_bucket"), key)
    files = prefix and f"{prefix}*"
    is_in_order = not _NOT_BY_POSITION.search(" ".join(strings(use.get("unload_options"))))
    table = None
    if isinstance(select := use.get("select_query"), str):
        # The operator undoes the doubled quotes that UNLOAD once needed.
        select = re.sub(r"''(.+?)''", r"'\1'", select)
        how = {"server": use.server(conn_id), "connection": conn_id, "exported_to": files if is_in_order else None}
        use.sql("select_query", select, "redshift", parameters=parameters(use), **how)
    else:
        table = use.database_uri("table", None, "redshift")
        use.touch("table", table, "read", server=use.server(conn_id))
    use.change("s3_key", files, "append", like=table if is_in_order else None)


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
    "SQLThresholdCheckOperator": threshold_check,
    "SQLIntervalCheckOperator": queries("sql1", "sql2"),
    "SQLColumnCheckOperator": queries("sql"),
    "SQLTableCheckOperator": queries("sql"),
    "SQLInsertRowsOperator": fill_table("table_name"),
    "SQLBulkLoadOperator": fill_table("table"),
    "SQLToGoogleSheetsOperator": query("sql", "conn_id"),
    "CloudSQLExecuteQueryOperator": cloud_sql,
    "BranchSQLOperator": query("sql", "conn_id"),
    "SqlSensor": query("sql", "conn_id"),
    "GenericTransfer": generic_transfer,
    "SqlToS3Operator": sql_to_s3,
    "MySQLToGCSOperator": sql_to_gcs("mysql_conn_id", "mysql"),
    "PostgresToGCSOperator": sql_to_gcs("postgres_conn_id", "postgres"),
    "MSSQLToGCSOperator": sql_to_gcs("mssql_conn_id", "mssql"),
    "OracleToGCSOperator": sql_to_gcs("oracle_conn_id", "oracle"),
    "PrestoToGCSOperator": sql_to_gcs("presto_conn_id", "presto"),
    "TrinoToGCSOperator": sql_to_gcs("trino_conn_id", "trino"),
    "PrestoToMySqlOperator": to_mysql("presto"),
    "TrinoToMySqlOperator": to_mysql("trino"),
    "VerticaToMySqlOperator": to_mysql("vertica"),
    "S3ToMySqlOperator": s3_to_mysql,
    "S3ToSqlOperator": s3_to_sql,
    "HiveToDynamoDBOperator": in_dialect("sql", "hive"),
    "S3ToRedshiftOperator": s3_to_redshift,
    "RedshiftToS3Operator": redshift_to_s3,
    "RedshiftDataOperator": in_dialect("sql", "redshift", "redshift-data"),
    "AthenaOperator": in_dialect("query", "athena"),
    "SparkSqlOperator": in_dialect("sql", "spark"),
}
