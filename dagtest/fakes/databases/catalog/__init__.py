"""information_schema and the system tables that drivers and ETL code read, built when they are asked for."""
