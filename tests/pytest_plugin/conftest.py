import shutil
from pathlib import Path

import pytest
from support.repos import write

_SETTINGS = """
[environments.test]
environ = {SHOP = "test-shop"}
variables = {price = "100"}

[environments.live]
production = true
variables = {price = "900"}
"""


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    root = tmp_path_factory.mktemp("sample") / "repo"
    shutil.copytree(Path(__file__).with_name("sample"), root)
    return write(root, {"dagtest.toml": _SETTINGS, "fixtures/connections.json": '{"db": {"conn_type": "postgres"}}'})
