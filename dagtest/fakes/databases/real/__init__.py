"""Throwaway MySQL, MariaDB and Postgres servers behind the interface of the built-in engine."""
