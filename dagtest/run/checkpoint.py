"""A copy of the data that a test has put in the fakes, which no reset could bring back."""

from dagtest.fakes import Fakes
from dagtest.services import all_services


class Checkpoint:
    """It keeps rows and objects. A table that the test created comes back with its columns and no constraints."""

    def __init__(self, fakes: Fakes) -> None:
        self._fakes = fakes
        self._tables = {
            (name, table): (fakes.get(name).columns(table), fakes.get(name).rows(table))
            for name in self._started("tables")
            for table in fakes.get(name).tables()
        }
        self._objects = {
            (name, uri): fakes.get(name).get(uri)
            for name in self._started("objects")
            for uri in fakes.get(name).keys("")
        }

    def restore(self) -> None:
        fakes = self._fakes
        for name in self._started("tables", "objects"):
            fakes.get(name).reset()
        supplied = {(name, table) for name in self._started("tables") for table in fakes.get(name).tables()}
        for (name, table), (columns, rows) in self._tables.items():
            if (name, table) not in supplied:
                fakes.get(name).load(table, rows, schema=columns)
            elif fakes.get(name).rows(table) != rows:
                fakes.get(name).load(table, rows)
        for (name, uri), data in self._objects.items():
            fakes.get(name).put(uri, data)

    def _started(self, *kinds: str) -> list[str]:
        return [each.name for each in all_services() if each.kind in kinds and self._fakes.is_started(each.name)]
