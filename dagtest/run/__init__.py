"""Runs a DAG on the fakes: our own scheduler, around Airflow's own task runners."""
