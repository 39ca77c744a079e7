"""The only importer of Airflow: loads DAG files, builds contexts and runs tasks."""
