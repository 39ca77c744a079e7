"""Load a real repository's DAG folders, and say how many files fail."""

import sys

from airflow.models import DagBag

bags = [DagBag(folder) for folder in sys.argv[1:]]
print(sum(len(bag.import_errors) for bag in bags))
