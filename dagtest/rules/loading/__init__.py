"""Files that do not load, and DAGs that Airflow does not get."""
