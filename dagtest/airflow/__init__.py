"""Every patch of Airflow, and every use of its private names. `v2` and `v3` hold what differs between its lines."""
