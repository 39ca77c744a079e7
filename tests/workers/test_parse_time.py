"""What a file's text tells of sharing its process, and of caching its result."""

import ast

import pytest

from dagtest.load.modules import UserModules, is_compiled
from dagtest.verdict.frames import UserCode
from dagtest.workers.inputs import THIS_HOUR, TODAY
from dagtest.workers.parse_time import ParseTimeCode
from dagtest.workers.sharing import leaves_no_trace
from dagtest.workers.untracked import reads_unseen, time_inputs

HELPER = "import pandas as pd\nfrom pandas import set_option\ndef tidy(): pd.set_option('a', 1)\ndef name(): return 'a'"


def code_of(text):
    return ParseTimeCode([ast.parse(text), ast.parse(HELPER)], lambda name: name == "helper")


@pytest.mark.parametrize(
    "text",
    [
        "from airflow import DAG\nimport pendulum\nwith DAG('a', start_date=pendulum.datetime(2024, 1, 1)): pass",
        "from airflow.decorators import task\nimport pandas\n@task\ndef t(): pandas.set_option('a', 1)\nt()",
        "from airflow.operators.python import PythonOperator as P\nfrom helper import tidy\nP(python_callable=tidy)",
        "import helper\nNAME = helper.name().upper()",
    ],
)
def test_a_plain_file_shares_its_process_and_is_timeless(text):
    assert leaves_no_trace(code_of(text))
    assert time_inputs(code_of(text)) == []


@pytest.mark.parametrize(
    "text",
    [
        "from decimal import getcontext\ngetcontext().prec = 3",
        "from airflow import DAG\nDAG.x = 1",
        "from airflow import DAG\nsetattr(DAG, 'x', 1)",
        "from airflow.operators.bash import BashOperator\nBashOperator.template_ext.append('.x')",
        "import os\nos.environ['A'] = 'b'",
        "from helper import tidy as clean\nclean()",
        "from helper import set_option as choose\nchoose('a', 1)",
        "import helper\nhelper.pd.set_option('a', 1)",
        "from .helper import tidy\ntidy()",
        "from pandas import *\nreset_option('a')",
        "import random\ndef at_once(function): function()\n@at_once\ndef seed(): random.seed(1)",
        "import random\nfrom airflow.decorators import dag\n@dag\ndef flow(): random.seed(1)\nflow()",
    ],
)
def test_any_other_gets_its_own_and_expires_daily(text):
    assert not leaves_no_trace(code_of(text))
    assert time_inputs(code_of(text)) == [TODAY]


@pytest.mark.parametrize(
    "text", ["import time\ntime.strftime('%H')", "from datetime import datetime as d\nclock = d.now\nclock()"]
)
def test_a_file_that_reads_the_clock_expires_hourly(text):
    assert THIS_HOUR in time_inputs(code_of(text))


@pytest.mark.parametrize(
    ("text", "unseen"),
    [
        ("import duckdb\nduckdb.sql('FROM \"a.csv\"')", True),
        ("import duckdb\nclass Operator(Base):\n    def execute(self): duckdb.sql('')\nOperator()", False),
        ("import os\nos.path.getmtime('a')", True),
        ("import yaml\nyaml.load(open('a'), yaml.CLoader)", False),
    ],
)
def test_reads_that_python_does_not_see(text, unseen, tmp_path):
    pytest.importorskip("duckdb")
    compiled = UserModules(UserCode(tmp_path, [], tmp_path)).matching(is_compiled)
    assert reads_unseen(code_of(text), compiled) == unseen
