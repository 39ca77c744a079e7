"""The three dialects that the one engine speaks."""

from enum import Enum


class Flavour(Enum):
    MYSQL = "mysql"
    POSTGRES = "postgres"
    REDSHIFT = "redshift"

    @property
    def label(self) -> str:
        return "MySQL" if self is MYSQL else self.value.title()

    @property
    def default_schema(self) -> str:
        """A MySQL connection may name no database; its tables then live in one without a name."""
        return "" if self is MYSQL else "public"


MYSQL, POSTGRES, REDSHIFT = Flavour.MYSQL, Flavour.POSTGRES, Flavour.REDSHIFT
ALL = (MYSQL, POSTGRES, REDSHIFT)
POSTGRES_FAMILY = (POSTGRES, REDSHIFT)
SYSTEM_SCHEMAS = ("information_schema", "pg_catalog", "performance_schema", "mysql", "sys")
