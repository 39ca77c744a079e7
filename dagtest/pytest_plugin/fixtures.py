"""The fixtures that tests ask for: `dags`, and one for each service of the registry."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import pytest

from dagtest.services import FakeService

if TYPE_CHECKING:
    from dagtest.pytest_plugin.bench import Bench
    from dagtest.testing import Dags

_CLASSES = {"tables": "TableStore", "objects": "ObjectStore", "replies": "Http"}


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
    from dagtest.testing import Dags

    return Dags(_dagtest_bench)


def service_fixtures(services: Iterable[FakeService]) -> dict[str, Any]:
    return {service.name: _service_fixture(service) for service in services}


def _service_fixture(service: FakeService) -> Any:
    def fixture(_dagtest_bench: Bench) -> Any:
        from dagtest import testing
        from dagtest.pytest_plugin.errors import plainly

        with plainly():
            return getattr(testing, _CLASSES[service.kind])(service.name, _dagtest_bench.fakes.get(service.name))

    fixture.__name__ = service.name
    fixture.__doc__ = f"The fake {service.title}, as a dagtest.testing.{_CLASSES[service.kind]}."
    return pytest.fixture(fixture, name=service.name)
