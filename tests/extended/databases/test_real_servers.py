from datetime import date
from decimal import Decimal

import pytest
from support.differential import connect

from dagtest.fakes.databases import QueryError
from dagtest.fakes.hub import Fakes

NUMBERING = {"mysql": "INT AUTO_INCREMENT", "postgres": "SERIAL"}


@pytest.fixture(scope="module", params=NUMBERING)
def server(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fixtures") / request.param / "crm"
    folder.mkdir(parents=True)
    columns = f"id {NUMBERING[request.param]} PRIMARY KEY, price DECIMAL(5,2), state VARCHAR(5) DEFAULT 'new'"
    (folder / "schema.sql").write_text(f"CREATE TABLE items ({columns});")
    (folder / "items.csv").write_text("id,price\n7,1.50\n")
    (folder / "days.csv").write_text("day,zip\n2024-02-29,0150\n")
    fakes = Fakes(folder.parent.parent, [request.param])
    with fakes.connected():
        yield fakes, request.param
    fakes.close()


def test_fixtures_are_loaded_and_restored(server):
    fakes, service = server
    database = getattr(fakes, service)
    fakes.reset()
    database.query("INSERT INTO crm.items (price) VALUES (2); DROP TABLE crm.days")
    assert [row["id"] for row in database.rows("crm.items")] == [7, 8]
    database.load("other.t", [{"a": 1}])
    fakes.reset()
    assert database.tables() == ["crm.days", "crm.items"]
    assert database.rows("crm.items") == [{"id": 7, "price": Decimal("1.50"), "state": "new"}]
    assert database.rows("crm.days") == [{"day": date(2024, 2, 29), "zip": "0150"}]
    assert [column.type for column in database.columns("crm.days")] == ["DATE", "STRING"]
    with pytest.raises(QueryError):
        database.query("SELECT nope FROM crm.items")


def test_a_task_is_recorded(server):
    fakes, service = server
    fakes.reset()
    connection = connect(fakes, service)
    with fakes.task() as activity, connection.cursor() as cursor:
        cursor.execute("CREATE TABLE mart.copy AS SELECT * FROM crm.items")
        with pytest.raises(connection.Error):
            cursor.execute("SELECT * FROM crm.absent")
        getattr(fakes, service).fail_next("it's down")
        with pytest.raises(connection.Error, match="it's down"):
            cursor.execute("SELECT 1")
    assert {touch.uri for touch in activity.touches} >= {f"{service}://mart.copy", f"{service}://crm.items"}
    assert activity.missing == [f"{service}://crm.absent"]
    assert len(activity.sql) == 3


def test_a_connection_that_is_left_open_holds_nothing_and_still_works(server):
    fakes, service = server
    fakes.reset()
    with fakes.task():
        cursor = connect(fakes, service).cursor()
        cursor.execute("BEGIN")
        cursor.execute("DELETE FROM crm.items")
    with fakes.task(), connect(fakes, service).cursor() as other:
        other.execute("ALTER TABLE crm.items ADD note INT")
        other.execute("SELECT count(*) FROM crm.items")
        assert other.fetchone() == (1,)
    fakes.reset()
    with fakes.task():
        cursor.execute("SELECT id FROM crm.items")
        assert list(cursor.fetchall()) == [(7,)]
