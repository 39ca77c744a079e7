"""BigQuery scripts, checked with GoogleSQL's analyser."""
