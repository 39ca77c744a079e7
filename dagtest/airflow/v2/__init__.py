"""What is particular to Airflow 2.10 and 2.11."""
