"""DDL, DML and scripts."""
