"""MySQL, Postgres, Redshift and the dialects that get only a syntax check."""

import pytest
from support.sql import assert_one_error, check, check_in_shop

from dagtest.model.sql import MADE_UP

SERVERS = ["mysql", "postgres", "redshift"]


@pytest.mark.parametrize("dialect", SERVERS)
@pytest.mark.parametrize(
    ("sql", "kind", "line", "words"),
    [
        ("SELECT id,\n, total FROM orders", "syntax", 2, "two commas"),
        ("SELECT id FROM orders\nWHERE id IN ()", "syntax", 2, "IN is empty"),
        ("SELECT id FROM orders WHERE id == 1", "syntax", 1, "write ="),
        ("SELECT id FROM orders WHERE placed_on = {{ ds }}", "syntax", 1, "Jinja"),
        ("SELECT id FROM {table}", "syntax", 1, "placeholder"),
        ("SELECT id FROM orders WHERE\nORDER BY id", "syntax", 1, "no condition"),
        ("SELECT id FROM orders WHERE id = AND total = 1", "syntax", 1, "no value"),
        ("SELECT id\nFORM orders", "syntax", 2, "did you mean FROM?"),
        ("SELECT id FROM orders\nWHRE id = 1", "syntax", 2, "did you mean WHERE?"),
        ("SELEC id FROM orders", "syntax", 1, "did you mean SELECT?"),
        ("SELECT id AS a\ntotal AS b FROM orders", "syntax", 2, "comma"),
        ("SELECT SUM(total\nFROM orders", "syntax", 1, "never closed"),
        ("SELECT 1;\nSELECT 'it FROM orders", "syntax", 2, "never ends"),
        ("SELECT id FROM orders ORDER BY id\nWHERE id = 1", "syntax", 2, "WHERE cannot come after ORDER"),
        ("SELECT id FROM orders GROUP id", "syntax", 1, "GROUP BY"),
        ("SELECT CASE WHEN id = 1 THEN 2\nFROM orders", "syntax", 1, "END"),
        ("CREATE TABLE t (\n  a INT,\n)", "syntax", 2, "ends with a comma"),
        ("CREATE TABLE t (\n  a INT\n  b INT\n)", "syntax", 3, "comma"),
        ("DELETE FROM orders\nINSERT INTO orders (id) VALUES (1)", "syntax", 2, "semicolon"),
        ("sql/load.sql ", "syntax", 1, "file name"),
        ("DELETE FROM elsewhere WHERE day = 2024-01-31", "type", 1, "quotes"),
        ("SELECT id,\n  totl\nFROM orders", "unknown-name", 2, "did you mean 'total'?"),
        ("SELECT o.email FROM orders o", "unknown-name", 1, "no column email in orders"),
        ("SELECT current_user, session_id FROM orders", "unknown-name", 1, "session_id"),
        ("SELECT o.level FROM orders o", "unknown-name", 1, "no column level in orders"),
        ("SELECT id FROM orders JOIN customers ON customer_id = customers.id", "unknown-name", 1, "ambiguous"),
        ("WITH a AS (SELECT x FROM elsewhere)\nSELECT y FROM a", "unknown-name", 2, "no column y in a"),
        ("SELECT 1 FROM orders JOIN customers USING (email)", "unknown-name", 1, "no column email in orders"),
        ("INSERT INTO orders (id, amount) VALUES (1, 2)", "unknown-name", 1, "amount"),
        ("UPDATE orders SET amount = 1", "unknown-name", 1, "amount"),
        ("DELETE FROM orders WHERE day < '2024-01-01'", "unknown-name", 1, "day"),
        ("ALTER TABLE orders DROP COLUMN total;\nSELECT total FROM orders", "unknown-name", 2, "total"),
        ("INSERT INTO elsewhere (a, b)\nVALUES (1, 2),\n(3)", "invalid", 3, "1 value for 2 columns"),
        ("INSERT INTO customers SELECT * FROM orders", "invalid", 1, "4 values for 2 columns"),
        ("SELECT a FROM x UNION ALL\nSELECT a, b FROM y", "invalid", 2, "1 and 2 columns"),
        ("SELECT id FROM orders WHERE SUM(total) > 1", "grouping", 1, "HAVING"),
        ("CREATE TABLE t (a INT,\na INT)", "duplicate-column", 2, "named a"),
        ("CREATE TABLE t AS SELECT * FROM orders o JOIN customers c ON o.id = c.id", "duplicate-column", 1, "USING"),
    ],
)
def test_faults_on_every_server(dialect, sql, kind, line, words):
    assert_one_error(check_in_shop(sql, dialect), kind, line, words)


@pytest.mark.parametrize(
    ("dialect", "sql", "kind", "words"),
    [
        ("mysql", "SELECT FROM orders", "syntax", "no columns"),
        ("mysql", "SELECT id, FROM orders", "syntax", "comma"),
        ("mysql", "SELECT total::text FROM orders", "foreign-syntax", "CAST"),
        ("mysql", "INSERT INTO orders (id) VALUES (1) ON CONFLICT DO NOTHING", "foreign-syntax", "ON CONFLICT"),
        ("mysql", "CREATE TABLE t (a VARCHAR)", "foreign-syntax", "length"),
        ("mysql", "INSERT INTO customers VALUES (1)", "invalid", "id, email"),
        ("mysql", "SELECT x.id FROM orders o", "unknown-name", "no table in FROM is called x"),
        ("mysql", "SELECT total * 2 AS twice FROM orders WHERE twice > 1", "unknown-name", "alias"),
        ("postgres", "SELECT `id` FROM orders", "foreign-syntax", "backticks"),
        ("postgres", "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY)", "foreign-syntax", "AUTO_INCREMENT"),
        ("postgres", 'SELECT id FROM customers WHERE email = "x"', "unknown-name", "single quotes"),
        ("postgres", "SELECT customer_id, placed_on, SUM(total) FROM orders GROUP BY 1", "grouping", "placed_on"),
        ("redshift", "SELECT a, b, COUNT(*) FROM elsewhere GROUP BY a", "grouping", "add b to GROUP BY"),
        ("postgres", "UPDATE orders o SET o.total = 1", "foreign-syntax", "SET total"),
        ("postgres", "CREATE TABLE t (a VARCHR(9))", "type", "VARCHAR"),
        ("postgres", "CREATE INDEX i ON orders (placed)", "unknown-name", "placed_on"),
        ("postgres", "INSERT INTO customers VALUES (1) ON CONFLICT (mail) DO NOTHING", "unknown-name", "email"),
        ("redshift", "CREATE TABLE t (id SERIAL)", "foreign-syntax", "SERIAL"),
        ("redshift", "ALTER TABLE orders ADD COLUMN extra JSONB", "foreign-syntax", "SUPER"),
        ("redshift", "DELETE FROM s.orders AS o WHERE o.id = 1", "foreign-syntax", "alias"),
        ("redshift", "ALTER TABLE orders ALTER COLUMN total SET NOT NULL", "foreign-syntax", "ALTER COLUMN"),
        ("redshift", "CREATE TABLE t (a INT ENCODE snappy)", "foreign-syntax", "SNAPPY"),
        ("redshift", "CREATE TABLE t (a VARCHAR(9) NOT NULL ENCODE az64)", "foreign-syntax", "AZ64"),
        ("redshift", "CREATE TABLE t (a INT) DISTSTYLE HASH", "foreign-syntax", "EVEN"),
        ("redshift", "CREATE TABLE t (a INT) DISTSTYLE KEY", "foreign-syntax", "no DISTKEY"),
        ("redshift", "CREATE TABLE t (a INT SORTKEY, b INT SORTKEY)", "foreign-syntax", "second SORTKEY"),
        ("redshift", "CREATE TABLE t (a INT DISTKEY) DISTSTYLE ALL", "foreign-syntax", "DISTSTYLE ALL"),
        ("redshift", "CREATE TABLE t (a INT, tag VARCHAR(9))", "syntax", "reserved"),
        ("redshift", "CREATE TABLE t (a INT DISTKEY SORTKEY); SELECT b FROM t", "unknown-name", "no column b"),
        ("redshift", "CREATE INDEX i ON orders (id)", "foreign-syntax", "SORTKEY"),
        ("redshift", "UNLOAD ('SELECT totl FROM orders') TO 's3://b/k' IAM_ROLE default", "unknown-name", "totl"),
        ("snowflake", "SELECT a,, b FROM t", "syntax", "two commas"),
        ("snowflake", "SELEC a FROM t", "syntax", "SELECT"),
        ("trino", "SELECT a FORM t", "syntax", "FROM"),
    ],
)
def test_faults_of_one_engine(dialect, sql, kind, words):
    assert_one_error(check_in_shop(sql, dialect), kind, 1, words)


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("mysql", "INSERT INTO orders (id) VALUES (1) AS new ON DUPLICATE KEY UPDATE total = new.total + VALUES(id)"),
        ("mysql", "UPDATE orders o JOIN customers c ON c.id = o.customer_id SET email = NULL, o.total = @n"),
        ("mysql", "SELECT DATE_FORMAT(placed_on, '%Y'), TIMESTAMPADD(MINUTE, 1, placed_on) FROM orders # it's fine"),
        ("mysql", "SELECT total AS t FROM orders GROUP BY t HAVING t > 1 ORDER BY t"),
        ("mysql", "CREATE PROCEDURE p() BEGIN IF 1 THEN SELECT 1; END IF; SELECT nothing; END"),
        ("mysql", "SELECT id FROM orders GROUP BY id DESC"),
        ("mysql", "SELECT id --the key\nFROM orders"),
        ("mysql", f"SELECT x.a FROM {MADE_UP} WHERE a IN ({MADE_UP}) AND b = '{MADE_UP}'"),
        ("postgres", f'WITH w AS (SELECT o."{MADE_UP}" FROM orders o) SELECT total FROM w'),
        ("postgres", f"INSERT INTO orders (id, total) VALUES ({MADE_UP})"),
        ("postgres", "SELECT id, total, COUNT(*) FROM orders GROUP BY id"),
        ("postgres", "SELECT id FROM orders JOIN customers USING (id) WHERE EXISTS (SELECT FROM customers)"),
        ("postgres", "INSERT INTO customers VALUES (1) ON CONFLICT (id) DO UPDATE SET email = excluded.email"),
        ("postgres", "DO $$ BEGIN PERFORM 1;; END $$; SELECT added FROM orders"),
        ("postgres", "SELECT o, n, 'a,,b' FROM orders o, generate_series(1, 3) n /* a /* nested ' */ one */"),
        ("postgres", "SELECT id FROM orders WHERE total BETWEEN SYMMETRIC 2 AND 1 AND '{}'::jsonb ? 'a'"),
        ("postgres", "CREATE TABLE t (a INT IDENTITY(1, 1)) DISTKEY (a)"),
        ("postgres", "WITH orders AS (SELECT total AS n FROM orders) SELECT n FROM orders"),
        ("postgres", "CREATE TABLE t (uuid TEXT, r INT, EXCLUDE USING gist (r WITH =))"),
        ("redshift", "SELECT total * 2 AS twice, twice + 1, DATEADD(day, 1, placed_on) FROM orders WHERE twice > 1"),
        ("redshift", "CREATE TABLE t (a INT NOT NULL DISTKEY, text INT ENCODE az64 SORTKEY) DISTSTYLE KEY"),
        ("redshift", "CREATE TABLE t (a INT ENCODE raw) DISTSTYLE EVEN SORTKEY AUTO ENCODE AUTO"),
        ("redshift", "CREATE TABLE t DISTSTYLE ALL AS SELECT distkey, sortkey FROM pg_table_def WHERE sortkey > 0"),
        ("redshift", "DELETE FROM orders USING customers c WHERE c.id = customer_id"),
        ("redshift", "CREATE TABLE t (serial INT, uuid VARCHAR(36) ENCODE lzo, json SUPER) SORTKEY (serial)"),
        ("snowflake", "SELECT a:b::string, FROM t QUALIFY ROW_NUMBER() OVER (ORDER BY a) = 1"),
        ("tsql", "SELECT TOP 1 [a b] FROM t OPTION (MERGE JOIN)"),
    ],
)
def test_valid_sql_is_not_blamed(dialect, sql):
    assert check_in_shop(sql, dialect).errors == []


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        ("postgres", "INSERT INTO a.T\nSELECT * FROM u", {"append a.t 1", "read public.u 2"}),
        ("postgres", "WITH u AS (SELECT 1 FROM u)\nDELETE FROM t USING u", {"read public.u 1", "modify public.t 2"}),
        ("postgres", "CREATE TEMP TABLE x AS SELECT 1 a FROM u; TABLE x; DROP TABLE x", {"read public.u 1"}),
        ("postgres", "SET search_path TO s; TRUNCATE a, b", {"replace s.a 1", "replace s.b 1"}),
        ("postgres", "CREATE TABLE t (a INT REFERENCES u (a)); SELECT 1 FROM pg_tables", {"create public.t 1"}),
        ("postgres", "ALTER TABLE s.new RENAME TO t", {"modify s.new 1", "replace s.t 1"}),
        ("mysql", "UPDATE a JOIN b ON a.x = b.x SET b.y = 1", {"read a 1", "modify b 1"}),
        ("mysql", "USE shop; REPLACE INTO t VALUES (1)", {"modify shop.t 1"}),
        ("mysql", "LOAD DATA LOCAL INFILE 'f' INTO TABLE `d`.`t`", {"append d.t 1"}),
        ("mysql", "RENAME TABLE t TO old, new TO t", {"modify t 1", "replace old 1", "modify new 1", "replace t 1"}),
        ("redshift", "COPY s.t FROM 's3://b/k' IAM_ROLE 'r' CSV", {"append s.t 1", "read b/k 1"}),
        ("redshift", "SELECT a INTO #t FROM u", {"read public.u 1"}),
    ],
)
def test_accesses(dialect, sql, expected):
    accesses = check(sql, dialect, split_statements=True).accesses
    assert {f"{one.mode} {one.uri.partition('://')[2]} {one.location.line}" for one in accesses} == expected


@pytest.mark.parametrize(
    ("dialect", "sql", "words"),
    [
        ("postgres", "SELECT a FROM crm.feeds", "fixtures/postgres/crm/schema.sql"),
        ("postgres", "CLUSTER orders", "CLUSTER"),
        ("postgres", "SELECT GETDATE()", "Redshift"),
        ("trino", "SELECT 1", "only the syntax"),
        ("nosuch", "SELECT 1", "no parser"),
        (None, "SELECT 1", "dialect is unknown"),
        ("mysql", "SELECT " + "(" * 5000 + "1" + ")" * 5000, "parser"),
        ("mysql", "SELECT 1" + " " * 2**21, "limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_not_checked_is_said(dialect, sql, words):
    facts = check(sql, dialect)
    assert facts.errors == []
    assert words in facts.gaps[0].reason


@pytest.mark.parametrize(
    "call",
    ["DATEPART(dow, {})", "DATE_PART(doy, {})", "PGDATE_PART(w, {})", "DATEADD(qtr, 1, {})", "DATEDIFF(hrs, {}, NULL)"],
)
def test_redshifts_date_parts_are_no_columns(call):
    assert check_in_shop(f"SELECT {call.format('placed_on')}, COUNT(*) FROM orders GROUP BY 1", "redshift").errors == []
    assert len(check_in_shop(f"SELECT {call.format('placed')} FROM orders", "redshift").errors) == 1


@pytest.mark.parametrize(("column", "errors"), [("total", 0), ("n", 0), ("column2", 0), ("other", 1)])
def test_postgres_names_casts_and_values_by_itself(column, errors):
    sql = f"SELECT {column} FROM (SELECT total::text FROM orders) o, (VALUES (1, 2)) AS v (n)"
    assert len(check_in_shop(sql, "postgres").errors) == errors
