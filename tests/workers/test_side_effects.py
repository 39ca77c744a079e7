import pytest

from dagtest.workers.side_effects import may_change_process


@pytest.mark.parametrize(
    "source",
    [
        "import sys\nsys.setrecursionlimit(100)",
        "import sys\nsys.modules['boto3'] = None",
        "import decimal\ndecimal.getcontext().prec = 2",
        "import pandas as pd\npd.set_option('mode.chained_assignment', 'raise')",
        "from a import (\n    B,\n    C,\n)\ndef extend():\n    C.template_fields += ('x',)",
        "def set_up(loader):\n    loader.add_constructor('!env', str)",
        "import asyncio\nnames = asyncio.run(fetch())",
    ],
)
def test_code_that_changes_a_library_gets_a_fork_of_its_own(source):
    assert may_change_process(source)


@pytest.mark.parametrize(
    "source",
    [
        "import os, sys\nsys.path.append('lib')\nos.environ['A'] = 'b'\nos.environ.setdefault('C', 'd')",
        "import logging\nlogging.basicConfig()",
        "from airflow import DAG\norders = DAG('orders')\norders.doc_md = 'text'\nfirst.set_downstream(second)",
        "import json\ndef save(rows, file):\n    json.dump(rows, file)\n    assert json.loads == rows",
    ],
)
def test_ordinary_code_shares_one(source):
    assert not may_change_process(source)
