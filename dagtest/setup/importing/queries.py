"""The queries whose results `dagtest import` reads. They list names and types, and no data."""

QUERIES = {
    "bigquery": """\
-- Put in your own project and region.
SELECT 'bigquery' AS service, table_catalog, table_schema, table_name, column_name, ordinal_position,
  data_type, is_nullable, column_default
FROM `PROJECT.region-us.INFORMATION_SCHEMA.COLUMNS`
WHERE is_hidden = 'NO'""",
    "mysql": """\
SELECT 'mysql' AS service, table_schema, table_name, column_name, ordinal_position,
  column_type, is_nullable, column_default, column_key, extra
FROM information_schema.columns
WHERE table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')""",
    "postgres": """\
SELECT 'postgres' AS service, table_schema, table_name, column_name, ordinal_position,
  data_type, udt_name, character_maximum_length, numeric_precision, numeric_scale,
  is_nullable, column_default, is_identity, is_generated,
  (SELECT string_agg(indexrelid::text, ' ') FROM pg_index
   WHERE indisunique AND indpred IS NULL AND indexprs IS NULL AND ordinal_position = ANY (indkey)
     AND indrelid = format('%I.%I', table_schema, table_name)::regclass) AS unique_keys
FROM information_schema.columns
WHERE table_schema NOT IN ('information_schema', 'pg_catalog')""",
    "redshift": """\
SELECT 'redshift' AS service, table_schema, table_name, column_name, ordinal_position,
  data_type, character_maximum_length, numeric_precision, numeric_scale, is_nullable, column_default
FROM svv_columns
WHERE table_schema NOT IN ('information_schema', 'pg_catalog', 'pg_internal')""",
    "snowflake": """\
SELECT 'snowflake' AS service, table_catalog, table_schema, table_name, column_name, ordinal_position, data_type
FROM information_schema.columns
WHERE table_schema <> 'INFORMATION_SCHEMA'""",
}
