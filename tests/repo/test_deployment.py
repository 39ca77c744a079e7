"""What is taken from dotenv and Compose files."""

from support.repos import settings_of


def test_a_dotenv_value_may_use_earlier_lines(tmp_path, monkeypatch):
    monkeypatch.setenv("LOCAL", "this machine's")
    lines = ["STAGE=stm", "A=lake-${STAGE}", 'B="${ZONE:-eu}"', "C='${STAGE}'", "D=${LOCAL}"]
    files = {"dagtest.toml": "environments.A.dotenv = 'a.env'", "a.env": "\r\n".join(lines)}
    environ = settings_of(tmp_path, files).environment().environ
    assert environ == {"STAGE": "stm", "A": "lake-stm", "B": "eu", "C": "${STAGE}", "D": ""}


def test_a_mounted_folder_may_hold_its_code_deeper_down(tmp_path):
    files = {"shop/queries/a/b.sql": "", "compose.yaml": "- ./shop:/srv/shop"}
    assert settings_of(tmp_path, files).deploy_paths["/srv/shop"] == "shop"


def test_an_option_takes_the_default_of_its_variable(tmp_path):
    compose = "AIRFLOW__API__BASE_URL: ${URL:-http://localhost:8080}\nAIRFLOW__CORE__DEFAULT_TIMEZONE: ${ZONE}"
    assert settings_of(tmp_path, {"compose.yaml": compose}).airflow == {"api.base_url": "http://localhost:8080"}
