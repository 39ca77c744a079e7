"""What is particular to Airflow 3.1 to 3.4."""
