"""The test harness for Apache Airflow DAG repositories."""
