"""SQL that the database, or its driver, refuses."""
