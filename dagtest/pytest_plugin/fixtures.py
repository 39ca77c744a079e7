"""The fixtures that tests ask for."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from dagtest.fakes.bigquery import BigQuery
    from dagtest.fakes.databases import MySql, Postgres, Redshift
    from dagtest.fakes.gcs import Gcs
    from dagtest.fakes.s3 import S3
    from dagtest.fakes.web.stubs import HttpStubs
    from dagtest.pytest_plugin.bench import Bench
    from dagtest.pytest_plugin.library import Dags


@pytest.fixture
def _dagtest_bench(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Bench]:
    from dagtest.pytest_plugin.bench import bench_for
    from dagtest.pytest_plugin.errors import plainly
    from dagtest.pytest_plugin.examples import resetting_examples

    with plainly():
        bench = bench_for(request.config, request.path, tmp_path_factory.getbasetemp())
    with bench.serving(), resetting_examples(request.node, bench.reset):
        yield bench


@pytest.fixture
def dags(_dagtest_bench: Bench) -> Dags:
    """The repository's DAGs by id, to inspect, render and dry-run on the fakes."""
    from dagtest.pytest_plugin.library import Dags

    return Dags(_dagtest_bench)


@pytest.fixture
def bigquery(_dagtest_bench: Bench) -> BigQuery:
    """The fake BigQuery, which Google's clients and Airflow's hooks reach during the test."""
    return _fake(_dagtest_bench, "bigquery")


@pytest.fixture
def gcs(_dagtest_bench: Bench) -> Gcs:
    """The fake Cloud Storage, which Google's clients and Airflow's hooks reach during the test."""
    return _fake(_dagtest_bench, "gcs")


@pytest.fixture
def s3(_dagtest_bench: Bench) -> S3:
    """The fake S3, which boto3 and Airflow's hooks reach during the test."""
    return _fake(_dagtest_bench, "s3")


@pytest.fixture
def mysql(_dagtest_bench: Bench) -> MySql:
    """The fake MySQL, which Airflow's hooks reach during the test."""
    return _fake(_dagtest_bench, "mysql")


@pytest.fixture
def postgres(_dagtest_bench: Bench) -> Postgres:
    """The fake Postgres, which Airflow's hooks reach during the test."""
    return _fake(_dagtest_bench, "postgres")


@pytest.fixture
def redshift(_dagtest_bench: Bench) -> Redshift:
    """The fake Redshift, which Airflow's hooks and the Data API reach during the test."""
    return _fake(_dagtest_bench, "redshift")


@pytest.fixture
def http(_dagtest_bench: Bench) -> HttpStubs:
    """Canned replies for requests, httpx, aiohttp and urllib: `http.add(url, json=...)`."""
    return _fake(_dagtest_bench, "http")


def _fake(bench: Bench, name: str) -> Any:
    from dagtest.pytest_plugin.errors import plainly

    with plainly():
        return getattr(bench.fakes, name)
