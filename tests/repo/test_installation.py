import pytest

from dagtest.model.errors import UsageError
from dagtest.repo import installation


@pytest.mark.parametrize(
    ("version", "message"), [(None, "Airflow is not installed"), ("2.9.3", "Airflow 2.9.3 is not supported")]
)
def test_an_unusable_airflow(monkeypatch, version, message):
    monkeypatch.setattr(installation, "installed_airflow", lambda: version)
    with pytest.raises(UsageError, match=message):
        installation.airflow_version()
