"""All connections of one type lead to one fake, though production may have a database behind each."""

import re
from collections.abc import Sequence

from dagtest.airflow.secrets import Lookup
from dagtest.model.obstacles import Obstacle

_ONLY_READS = re.compile(r"(?is)\W*(select|with)\b(?!.*\b(insert|update|delete|merge|into)\b)")


class TableMakers:
    """Remembers through which connections the run has made each table."""

    def __init__(self, fixtures: str) -> None:
        self._fixtures = fixtures
        self._makers: dict[str, dict[str, str]] = {}

    def note(self, uri: str, lookups: Sequence[Lookup]) -> None:
        self._makers[uri] = self._makers.get(uri, {}) | _databases(uri, lookups)

    def doubt(self, uri: str, sql: str, lookups: Sequence[Lookup]) -> Obstacle | None:
        """Say so, if a statement may mean another database's table of this name."""
        if not (makers := self._makers.get(uri)):
            return None
        used = _databases(uri, lookups)
        others = [conn_id for database, conn_id in used.items() if database not in makers]
        # A task that copies has both connections, and writes through the one that made the table.
        if not others or (len(others) < len(used) and not _ONLY_READS.match(sql)):
            return None
        maker = next(iter(makers.values()))
        reason = f"{uri} was made through the connection {maker}, and {others[0]} is taken to lead there too"
        remedy = f"if it does, give both the same host and schema in {self._fixtures}/connections.json"
        return Obstacle("unconfirmed", reason, remedy, f"Connection {others[0]}")


def _databases(uri: str, lookups: Sequence[Lookup]) -> dict[str, str]:
    service = uri.partition("://")[0]
    return {each.database: each.key for each in lookups if each.database.startswith(f"{service}://")}
