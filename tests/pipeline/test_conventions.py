"""The parts of plugins/pipeline that need no Airflow."""

import json
import sys
from importlib import import_module
from pathlib import Path

import pytest
from support.repos import PROJECT, write

GOOD = "STM:\n  default_project: saga-a-stm-1\nPROD:\n  default_project: saga-a-prod-2\n"


@pytest.fixture
def pipeline(monkeypatch):
    monkeypatch.syspath_prepend(PROJECT / "plugins")
    before = set(sys.modules)
    import_module("pipeline.values")
    yield sys.modules["pipeline"]
    for name in set(sys.modules) - before:
        if name.partition(".")[0] == "pipeline":
            del sys.modules[name]


@pytest.mark.parametrize(
    ("path", "outcome"),
    [
        ("/repo/dags/roads/traffic/volume.dag.py", "roads_traffic_volume"),
        ("/dags/sync/dags/roads/føre/salt-v2.dag.py", "roads_føre_salt-v2"),
        ("/srv/deployed/roads/traffic/volume.dag.py", "roads_traffic_volume"),
    ],
)
def test_the_path_gives_the_id(pipeline, path, outcome):
    assert pipeline.layout.parse_path(Path(path), Path("/srv/deployed")).dag_id == outcome


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("dags/roads/volume.dag.py", "domain folder"),
        ("dags/roads/traffic/old/volume.dag.py", "domain folder"),
        ("dags/roads/traffic/daily volume.dag.py", "file name 'daily volume'"),
        ("dags/road team/traffic/volume.dag.py", "team folder 'road team'"),
    ],
)
def test_a_wrong_path_is_explained(pipeline, path, message):
    with pytest.raises(pipeline.errors.LayoutError, match=message):
        pipeline.layout.parse_path(Path("/repo", path), Path("/repo/dags"))


def test_only_pipeline_files_are_parsed_or_may_build_a_dag(pipeline):
    assert pipeline.might_contain_dag_callable("a/b.dag.py")
    assert not pipeline.might_contain_dag_callable("a/dag.py")
    with pytest.raises(pipeline.errors.LayoutError, match=r"test_conventions\.py is never deployed"):
        pipeline.layout.calling_file()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("config.yml", GOOD),
        ("config.yml", GOOD.lower()),
        ("config.yaml", "\ufeff" + GOOD.replace("\n", "\r\n")),
        ("config.json", "\ufeff" + json.dumps({"PROD": {"default_project": "saga-a-prod-2"}}, indent="\t")),
    ],
)
def test_each_kind_of_config_gives_the_project(pipeline, tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert pipeline.config.default_project(tmp_path, "PROD") == "saga-a-prod-2"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "needs one of config.yml"),
        ({"config.yml": GOOD, "config.json": "{}"}, "has config.yml and config.json"),
        ({"config.yml": ""}, "no PROD section"),
        ({"config.yml": GOOD + "prod: {}"}, "has both PROD and prod"),
        ({"config.yml": "PROD:\n"}, "no default_project under PROD"),
        ({"config.yml": "PROD: {default_projet: x}"}, "only default_projet"),
        ({"config.yml": "PROD:\n\tdefault_project: x"}, "line 2"),
        ({"config.json": "{"}, "line 1"),
    ],
)
def test_a_wrong_config_is_explained(pipeline, tmp_path, files, message):
    write(tmp_path, files)
    with pytest.raises(pipeline.errors.ConfigError, match=message):
        pipeline.config.default_project(tmp_path, "PROD")


def test_the_environment_is_stm_unless_said_and_never_guessed(pipeline, monkeypatch):
    monkeypatch.delenv("SAGA_ENV", raising=False)
    assert pipeline.config.current_environment() == "STM"
    monkeypatch.setenv("SAGA_ENV", "production")
    with pytest.raises(pipeline.errors.ConfigError, match="STM or PROD"):
        pipeline.config.current_environment()


@pytest.mark.parametrize(
    ("project", "base"), [("saga-a-b-stm-7f2a", "saga-a-b"), ("saga-a-prod", "saga-a"), ("saga-x-lab", "saga-x-lab")]
)
def test_the_project_base_drops_the_environment(pipeline, project, base):
    assert pipeline.SagaContext(project, "team", "a", "STM").project_base == base


@pytest.mark.parametrize("value", [b"\xff", {1: [b"a"], (1, 2): None}, {"__saga__": "gcs"}, [(1, {"a": 2.5})], "x"])
def test_values_survive_json(pipeline, value):
    assert pipeline.values.unpack(json.loads(json.dumps(pipeline.values.pack(value)))) == value
