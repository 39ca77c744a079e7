import pytest
from support.engine import Bench, by_name
from support.engine_oracle import DATE, Oracle, plain


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    with Bench(tmp_path_factory.mktemp("engine")) as bench:
        yield bench


@pytest.fixture(scope="module")
def both(bench, tmp_path_factory):
    """Run a loaded DAG with our engine and with `dag.test()`."""
    oracle = Oracle(tmp_path_factory.mktemp("airflow"), bench.root / "dags")

    def run(dag):
        results = by_name(bench.run_dag(dag, date=DATE.isoformat()))
        ours = {name: [result.state, plain(result.return_value)] for name, result in results.items()}
        return ours, oracle.test(bench.root / bench.session.source_of(dag).path, dag.dag_id)

    yield run
    oracle.close()
