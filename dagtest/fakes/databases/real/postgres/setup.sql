-- Run once, on a new cluster, by `postgres --single -j`: a semicolon and an empty line end each command.

UPDATE pg_database SET datistemplate = false WHERE datname = 'template0';

DROP DATABASE template0;

DROP DATABASE postgres;

-- Tasks and fixtures are not superusers, so they reach no file, program or other server through this one.
CREATE ROLE dagtest LOGIN BYPASSRLS;
GRANT SET ON PARAMETER session_replication_role, track_counts TO dagtest;
ALTER SCHEMA public OWNER TO dagtest;
GRANT ALL ON SCHEMA public TO PUBLIC;
ALTER DEFAULT PRIVILEGES FOR ROLE dagtest GRANT ALL ON SCHEMAS TO PUBLIC;
ALTER DEFAULT PRIVILEGES FOR ROLE dagtest GRANT ALL ON TABLES TO PUBLIC;
ALTER DEFAULT PRIVILEGES FOR ROLE dagtest GRANT ALL ON SEQUENCES TO PUBLIC;
SET search_path = pg_catalog;

-- The run's clock is the real one plus dagtest.shift. Built-in functions cannot be replaced, but they can be renamed.
CREATE FUNCTION dagtest_shift() RETURNS interval LANGUAGE sql STABLE
    RETURN coalesce(nullif(current_setting('dagtest.shift', true), ''), '0')::float8 * interval '1 second';
DO $$
DECLARE name text;
BEGIN
    FOREACH name IN ARRAY '{now,transaction_timestamp,statement_timestamp,clock_timestamp}'::text[] LOOP
        EXECUTE format('ALTER FUNCTION %s() RENAME TO dagtest_real_%1$s', name);
        EXECUTE format(
            'CREATE FUNCTION %s() RETURNS timestamptz LANGUAGE sql %s RETURN dagtest_real_%1$s() + dagtest_shift()',
            name, CASE name WHEN 'clock_timestamp' THEN 'VOLATILE' ELSE 'STABLE' END);
    END LOOP;
END $$;
CREATE FUNCTION "current_date"() RETURNS date LANGUAGE sql STABLE RETURN now()::date;
CREATE FUNCTION "current_timestamp"(digits int = 6) RETURNS timestamptz LANGUAGE sql STABLE
    RETURN pg_catalog.timestamptz(now(), digits);
CREATE FUNCTION "localtimestamp"(digits int = 6) RETURNS timestamp LANGUAGE sql STABLE
    RETURN "current_timestamp"(digits)::timestamp;
CREATE FUNCTION "current_time"(digits int = 6) RETURNS timetz LANGUAGE sql STABLE
    RETURN "current_timestamp"(digits)::timetz;
CREATE FUNCTION "localtime"(digits int = 6) RETURNS time LANGUAGE sql STABLE RETURN "current_timestamp"(digits)::time;
CREATE OR REPLACE FUNCTION age(timestamp) RETURNS interval LANGUAGE sql STABLE STRICT
    RETURN age("current_date"()::timestamp, $1);
CREATE OR REPLACE FUNCTION age(timestamptz) RETURNS interval LANGUAGE sql STABLE STRICT
    RETURN age("current_date"()::timestamptz, $1);
ALTER FUNCTION pg_sleep(float8) RENAME TO dagtest_real_sleep;
CREATE FUNCTION pg_sleep(float8) RETURNS void LANGUAGE sql RETURN dagtest_real_sleep(0);
CREATE OR REPLACE FUNCTION pg_sleep_for(interval) RETURNS void LANGUAGE sql RETURN pg_sleep(0);
CREATE OR REPLACE FUNCTION pg_sleep_until(timestamptz) RETURNS void LANGUAGE sql RETURN pg_sleep(0);

-- The built-in engine follows Postgres 16, and tests that pass on it should pass here.
DO $$
BEGIN
    IF to_regproc('any_value') IS NULL THEN
        CREATE FUNCTION dagtest_first(anyelement, anyelement) RETURNS anyelement LANGUAGE sql STRICT AS 'SELECT $1';
        CREATE AGGREGATE any_value(anyelement) (SFUNC = dagtest_first, STYPE = anyelement);
    END IF;
END $$;

-- The one database answers to the name that each connection asked for, in information_schema too.
DO $$
DECLARE definition text;
DECLARE definitions text[] = ARRAY(
    SELECT format('CREATE OR REPLACE VIEW information_schema.%I AS %s', viewname, v.definition) FROM pg_views v
    WHERE schemaname = 'information_schema' AND v.definition LIKE '%current_database()%');
BEGIN
    ALTER FUNCTION current_database() RENAME TO dagtest_real_database;
    CREATE FUNCTION current_database() RETURNS name LANGUAGE sql STABLE
        RETURN coalesce(current_setting('dagtest.database', true)::name, dagtest_real_database());
    FOREACH definition IN ARRAY definitions LOOP
        EXECUTE definition;
    END LOOP;
END $$;

-- Only a superuser may turn off the triggers behind foreign keys, as bulk loads do.
CREATE PROCEDURE dagtest_all_triggers(relation regclass, enabled bool) LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    EXECUTE format('ALTER TABLE %s %s TRIGGER ALL', relation, CASE WHEN enabled THEN 'ENABLE' ELSE 'DISABLE' END);
END $$;

-- Each table, with what has been done to it so far. The order of the fields is that of meter.Counts.
-- A transaction's own counts are exact. Outside one they may have been published, among those of other sessions.
CREATE FUNCTION dagtest_counts(published int) RETURNS json LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_stat_force_next_flush();
    RETURN (
        WITH held AS MATERIALIZED (SELECT relation, mode FROM pg_locks WHERE pid = pg_backend_pid() AND relation > 0)
        SELECT coalesce(json_agg(json_build_array(
            (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace), c.relname,
            c.oid::int8, coalesce(pg_partition_root(c.oid), c.oid)::oid::int8,
            c.relkind, c.relfilenode::int8, c.relnatts,
            c.oid IN (SELECT relation FROM held WHERE mode = 'AccessShareLock'),
            c.oid IN (SELECT relation FROM held WHERE mode = 'RowExclusiveLock'),
            (SELECT sum(published * pg_stat_get_numscans(id) + pg_stat_get_xact_numscans(id))
                FROM (SELECT c.oid UNION ALL SELECT indexrelid FROM pg_index WHERE indrelid = c.oid) AS own(id)),
            published * pg_stat_get_tuples_inserted(c.oid) + pg_stat_get_xact_tuples_inserted(c.oid),
            published * pg_stat_get_tuples_updated(c.oid) + pg_stat_get_xact_tuples_updated(c.oid),
            published * pg_stat_get_tuples_deleted(c.oid) + pg_stat_get_xact_tuples_deleted(c.oid)
        ) ORDER BY c.oid), '[]')
        FROM pg_class c WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p', 'm', 'v') AND c.relpersistence <> 't');
END $$;
CREATE FUNCTION dagtest_size(relation oid) RETURNS int8 LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE size int8;
BEGIN
    IF (SELECT relispopulated AND relkind <> 'v' FROM pg_class WHERE oid = relation) THEN
        EXECUTE format('SELECT count(*) FROM %s', relation::regclass) INTO size;
    END IF;
    RETURN size;
END $$;

VACUUM FREEZE;

