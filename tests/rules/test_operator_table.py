"""Every operator of the supported providers that holds SQL, or touches a store of data, is described or set aside."""

import ast
import re
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path

import pytest

from dagtest.inspect.operators import OPERATORS

PROVIDERS = ("google", "amazon", "common.sql", "mysql", "postgres")
DATA_WORD = re.compile(r"(^|[_/])(sql|mysql|postgres|query|queries|bucket|ddl|bigquery|gcs|s3|redshift|athena)([_.]|$)")
IRRELEVANT = {
    "a base class": ["Base*", "*BaseOperator", "_*"],
    "manages or watches a server, a job or a schedule": [
        "CloudSQL*Instance*Operator", "CloudSQLNoOperationInProgressSensor", "Redshift*Cluster*", "Athena*Sensor",
        "BigQuery*DataTransfer*", "Spanner*InstanceOperator", "MwaaServerless*", "Dataproc*", "LookerStartPdtBuild*",
    ],
    "its query is not SQL": [
        "DataplexCatalogSearchEntriesOperator", "GoogleBidManager*Query*", "GoogleSearchAds*", "Bedrock*",
    ],
    "uses a store of its own kind, with no bucket or object names": ["S3Tables*", "S3Vectors*"],
    "hands its paths to a job whose reads and writes only that job knows": [
        "*TrainingJobOperator", "CreateBatchPredictionJobOperator", "CreateHyperparameterTuningJobOperator",
        "GlueJobOperator", "SageMakerAutoMLOperator", "AthenaSparkOperator",
    ],
    "runs its queries in its own process, which a dry run does": ["AnalyticsOperator"],
}  # fmt: skip


def operator_classes(provider):
    """Read the sources, as importing every operator of Google's takes half a minute."""
    (root,) = find_spec(f"airflow.providers.{provider}").submodule_search_locations
    for kind in ("operators", "sensors", "transfers", "decorators"):
        for file in Path(root).glob(f"**/{kind}/**/*.py"):
            text, path = file.read_text(), file.relative_to(root).as_posix()
            if DATA_WORD.search(path) or re.search(r"(sql|quer|bucket|ddl|gcs|s3)\w*:", text):
                for node in ast.parse(text).body:
                    if isinstance(node, ast.ClassDef) and re.search(r"(Operator|Sensor|Transfer)$", node.name):
                        yield path, node


def touches_data(path, node):
    constructors = [method for method in node.body if getattr(method, "name", "") == "__init__"]
    arguments = [argument.arg for each in constructors for argument in (*each.args.args, *each.args.kwonlyargs)]
    return any(map(DATA_WORD.search, (path, *arguments)))


@pytest.mark.parametrize("provider", PROVIDERS)
def test_each_operator_is_described_or_irrelevant(provider):
    pytest.importorskip(f"airflow.providers.{provider}")
    patterns = [pattern for patterns in IRRELEVANT.values() for pattern in patterns]
    unknown = [
        f"{path}: {node.name}"
        for path, node in operator_classes(provider)
        if touches_data(path, node)
        and OPERATORS.keys().isdisjoint([node.name, *map(ast.unparse, node.bases)])
        and not any(fnmatchcase(node.name, pattern) for pattern in patterns)
    ]
    assert unknown == []
