from decimal import Decimal

import pytest


@pytest.fixture
def hub(either_hub):
    return either_hub


@pytest.mark.filterwarnings("error")
def test_sqlalchemy_reflects_mysqls_own_types(fakes):
    import sqlalchemy as sa

    fakes.mysql.query(
        "CREATE DATABASE shop; CREATE TABLE shop.t (a BIT(4), b BOOL DEFAULT TRUE, c INT AS (b + 1));"
        "CREATE TABLE shop.derived AS SELECT SUM(c) AS total, MAX(c) * 1e0 AS largest FROM shop.t"
    )
    engine = sa.create_engine(f"mysql+pymysql://u:p@127.0.0.1:{fakes.port('mysql')}/shop")
    a, b, c, total, largest = (column for name in ("t", "derived") for column in sa.inspect(engine).get_columns(name))
    assert (a["type"].length, b["default"], "computed" in c) == (4, "'1'", True)
    assert [type(column["type"]).__name__ for column in (total, largest)] == ["DECIMAL", "DOUBLE"]
    engine.dispose()


@pytest.mark.parametrize(
    "scheme", ["mysql+pymysql", "mysql+mysqldb", "mysql+mysqlconnector", "postgresql+psycopg2", "postgresql+psycopg"]
)
def test_sqlalchemy_creates_reflects_and_drops(scheme, fakes):
    import sqlalchemy as sa

    if scheme.endswith("psycopg") and sa.__version__ < "2":
        pytest.skip("SQLAlchemy 1.4 has no dialect for psycopg 3")
    engine = sa.create_engine(f"{scheme}://u:p@127.0.0.1:{fakes.port(scheme[:8].partition('+')[0])}/shop")
    columns = [sa.Column("name", sa.String(20), nullable=False, unique=True), sa.Column("price", sa.Numeric(8, 2))]
    with fakes.task() as activity:
        sa.Table("items", sa.MetaData(), sa.Column("id", sa.Integer, primary_key=True), *columns).create(engine, True)
        table = sa.Table("items", sa.MetaData(), autoload_with=engine)
        assert [(column.name, column.nullable, column.primary_key) for column in table.columns] == [
            ("id", False, True),
            ("name", False, False),
            ("price", True, False),
        ]
        assert (table.c.name.type.length, table.c.price.type.scale) == (20, 2)
        with engine.begin() as connection:
            connection.execute(table.insert(), [{"name": "a", "price": 1.5}, {"name": "b", "price": None}])
            assert connection.execute(table.select()).fetchall() == [(1, "a", Decimal("1.50")), (2, "b", None)]
        table.drop(engine)
        assert sa.inspect(engine).get_table_names() == []
    engine.dispose()
    assert activity.gaps == []
