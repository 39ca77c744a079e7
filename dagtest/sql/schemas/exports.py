"""Files whose columns are matched by position: what an export puts in them, and what a load takes from them."""

from collections.abc import Sequence
from itertools import combinations

from dagtest.model.findings import Location
from dagtest.model.sql import SqlProblem
from dagtest.model.tables import may_be_same_object
from dagtest.sql.schemas.flow import SchemaFlow


def find_swapped(
    sources: Sequence[str], table: str, targets: Sequence[str], flow: SchemaFlow, location: Location
) -> SqlProblem | None:
    """`targets` are the columns that a load fills, in order."""
    places = {name.lower(): index for index, name in enumerate(targets)}
    for uri, names, origin in flow.exports():
        if not any(may_be_same_object(uri, source) for source in sources):
            continue
        shared = [name for name in names if name.lower() in places]
        for first, second in combinations(shared, 2):
            if places[first.lower()] > places[second.lower()]:
                message = f"{origin} exports {first} before {second}, and this load fills {table} in the other order"
                advice = f"the file's columns are matched by position; export them as {', '.join(targets)}"
                return SqlProblem("column-order", location, message, advice)
    return None
