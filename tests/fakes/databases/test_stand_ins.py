"""Tables that no fixture supplies, and connections that Airflow did not make."""

import pytest

from dagtest.fakes.databases import QueryError
from dagtest.fakes.databases.real.programs import find_postgres

DDL = {
    "ddl/a_change.sql": "ALTER TABLE shop.orders ADD COLUMN note VARCHAR(9);",
    "ddl/orders.sql": "CREATE TABLE shop.orders (id INT PRIMARY KEY, state VARCHAR(9) NOT NULL DEFAULT 'new');",
}


@pytest.fixture(params=["mysql", "postgres", "redshift", "real"])
def opened(request, repository):
    if request.param == "real" and not find_postgres():
        pytest.skip("needs Postgres")

    def both(files, assume):
        fakes = repository(files, request.param, assume)
        return fakes, getattr(fakes, request.param.replace("real", "postgres"))

    return both


def test_the_repositorys_ddl_defines_a_table(opened):
    fakes, database = opened(DDL, assume=False)
    with fakes.task() as activity:
        database.query("INSERT INTO shop.orders (id, note) VALUES (1, 'x')")
        with pytest.raises(QueryError, match="notes"):
            database.query("SELECT notes FROM shop.orders")
    assert database.rows("shop.orders") == [{"id": 1, "state": "new", "note": "x"}]
    assert (activity.gaps, activity.assumed, [touch.mode for touch in activity.touches]) == ([], {}, ["append"])
    fakes.reset()
    database.load("shop.orders", [{"id": 2}])
    assert database.rows("shop.orders") == [{"id": 2, "state": "new", "note": None}]


def test_a_column_that_loose_ddl_lacks_is_a_gap_unless_it_looks_misspelt(opened):
    fakes, database = opened(DDL, assume=False)
    with fakes.task() as activity, pytest.raises(QueryError):
        database.query("SELECT discount FROM shop.orders")
    assert [gap.cause for gap in activity.gaps] == ["unconfirmed"]


def test_a_guessed_table_gains_the_columns_that_later_statements_use(opened):
    fakes, database = opened({}, assume=True)
    with fakes.task() as activity:
        database.query("BEGIN; INSERT INTO crm.leads (id) VALUES (1); SELECT name FROM crm.leads; COMMIT")
        assert database.query("SELECT id FROM crm.leads WHERE score > 2 OR name IS NULL") == [{"id": 1}]
    assert (activity.gaps, [uri.partition("//")[2] for uri in activity.assumed]) == ([], ["crm.leads"])


def test_nothing_is_guessed_in_a_hand_written_test_or_for_a_dropped_table(opened):
    fakes, database = opened({}, assume=False)
    with fakes.task() as activity, pytest.raises(QueryError):
        database.query("SELECT id FROM crm.leads")
    assert len(activity.missing) == 1
    fakes.stage.may_assume = True
    with fakes.task() as activity, pytest.raises(QueryError):
        database.query("CREATE TABLE crm.old (id INT); DROP TABLE crm.old; SELECT id FROM crm.old")
    assert (activity.gaps, activity.assumed) == ([], {})


@pytest.mark.parametrize(
    ("url", "service"),
    [
        ("postgresql+psycopg2://u:p@127.0.0.1:{}/shop?sslmode=require", "postgres"),
        ("postgresql+psycopg://u:p@127.0.0.1:{}/shop", "postgres"),
        ("mysql+pymysql://u:p@127.0.0.1:{}/shop", "mysql"),
        ("mysql+mysqldb://u:p@127.0.0.1:{}/shop", "mysql"),
    ],
)
def test_a_url_leads_to_the_fake_only_where_assuming_is_on(repository, sandbox, url, service):
    import socket

    import sqlalchemy as sa

    if "psycopg:" in url and sa.__version__ < "2":
        pytest.skip("SQLAlchemy 1.4 has no dialect for psycopg 3")
    fakes = repository({}, assume=True)
    getattr(fakes, service).load("shop.t", [{"a": 1}])
    with socket.socket() as elsewhere:
        elsewhere.bind(("127.0.0.1", 0))
        engine = sa.create_engine(url.format(elsewhere.getsockname()[1]), poolclass=sa.pool.NullPool)
        with sandbox.watch(fakes.ports) as blocked, fakes.task() as activity:
            with engine.connect() as connection:
                assert connection.execute(sa.text("SELECT a FROM shop.t")).scalar() == 1
            assert (blocked, activity.notes) == ([], [f"its connection to 127.0.0.1 was led to {service}://"])
            fakes.stage.may_assume = False
            with pytest.raises((OSError, sa.exc.OperationalError)):
                engine.connect()
            assert len(blocked) == 1
