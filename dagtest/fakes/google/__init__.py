"""What BigQuery and GCS share: the front door, credentials and tokens."""
