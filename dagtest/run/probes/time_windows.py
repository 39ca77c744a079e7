"""The spans of time to which a run's queries keep."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from dagtest.airflow.state import ActiveRun
from dagtest.model.runs import TaskResult
from dagtest.run.probes.compare import as_moment
from dagtest.run.probes.statements import SQL_CLOCK, conjuncts, dialect_of, trees
from dagtest.run.probes.trial import Trial

if TYPE_CHECKING:
    from dagtest_sqlglot import exp

DAY = timedelta(days=1)


class TimeWindow(NamedTuple):
    start: datetime
    end: datetime
    tests: tuple["exp.Expr", "exp.Expr"]
    """The comparisons that give each end, with the column on the left."""
    includes_start: bool
    includes_end: bool
    select: "exp.Select"

    def spans(self, step: timedelta) -> bool:
        """A week's window in a daily DAG, or a day's in an hourly one, is meant to overlap the next."""
        width = self.end - self.start
        return any(abs(each - step) <= step / 8 for each in (width, width + DAY * self.includes_end))


Place = tuple[str, int, str]
"""A task, the number of a WHERE among its own, and what that compares."""


def time_windows(trial: Trial, run: ActiveRun) -> dict[Place, TimeWindow]:
    """The database works out the bounds, so ask straight after the run if they may depend on the clock."""
    finished = (result for result in run.all_results() if result.state == "success" and result.map_index <= 0)
    return {place: window for result in finished for place, window in _windows_of(trial, result)}


def ask(trial: Trial, dialect: str, query: "exp.Expr") -> list[dict[str, Any]]:
    """No rows if the query, a part of the user's own, cannot stand alone."""
    try:
        return list(trial.fakes.get(dialect).query(query.sql(dialect)))
    except Exception:
        # Each fake has errors of its own.
        return []


def _windows_of(trial: Trial, result: TaskResult) -> Iterator[tuple[Place, TimeWindow]]:
    from dagtest_sqlglot import exp

    dialect = dialect_of(result) or ""
    selects = [one for tree in _with_variables(result) for one in tree.find_all(exp.Select) if one.args.get("where")]
    for number, select in enumerate(selects):
        starts, ends = {}, {}
        for test in _comparisons(select.args["where"].this):
            if (moment := _moment(trial, dialect, test.expression)) and not isinstance(test, exp.LT | exp.LTE):
                starts[test.this.sql(dialect)] = moment, test
            if moment and not isinstance(test, exp.GT | exp.GTE):
                ends[test.this.sql(dialect)] = moment, test
        for column in (column for column in ends if column in starts):
            (start, low), (end, high) = starts[column], ends[column]
            window = TimeWindow(start, end, (low, high), type(low) is not exp.GT, type(high) is not exp.LT, select)
            yield (result.task, number, column), window


def _with_variables(result: TaskResult) -> Iterator["exp.Expr"]:
    """Its statements, with the value of each variable of a BigQuery script in place of its name."""
    from dagtest_sqlglot import exp

    values: dict[str, exp.Expr] = {}

    def known(node: exp.Expr) -> exp.Expr:
        is_variable = isinstance(node, exp.Column) and not node.table and node.name.lower() in values
        return exp.paren(values[node.name.lower()]) if is_variable else node

    for tree in trees(result):
        for item in tree.find_all(exp.DeclareItem):
            if default := item.args.get("default"):
                values |= {name.name.lower(): default.transform(known) for name in item.this}
        for setting in (item.this for item in tree.find_all(exp.SetItem)):
            if isinstance(setting, exp.EQ) and dialect_of(result) == "bigquery":
                values[setting.this.name.lower()] = setting.expression.transform(known)
        yield tree.transform(known) if values else tree


def _comparisons(condition: "exp.Expr") -> Iterator["exp.Expr"]:
    """Those that every row must pass, each with its column on the left."""
    from dagtest_sqlglot import exp

    mirrored: dict[type, type[exp.Expr]]
    mirrored = {exp.GT: exp.LT, exp.GTE: exp.LTE, exp.LT: exp.GT, exp.LTE: exp.GTE, exp.EQ: exp.EQ}
    for test in conjuncts(condition):
        if isinstance(test, exp.Between):
            yield exp.GTE(this=test.this.copy(), expression=test.args["low"].copy())
            yield exp.LTE(this=test.this.copy(), expression=test.args["high"].copy())
        elif type(test) in mirrored and test.this.find(exp.Column):
            yield test
        elif type(test) in mirrored:
            yield mirrored[type(test)](this=test.expression.copy(), expression=test.this.copy())


def _moment(trial: Trial, dialect: str, node: "exp.Expr") -> datetime | None:
    from dagtest_sqlglot import exp

    if node.is_string:
        return as_moment(node.name)
    is_time = any(as_moment(text.name) for text in node.find_all(exp.Literal)) or SQL_CLOCK.search(node.sql(dialect))
    if not is_time or node.find(exp.Column, exp.Select, exp.Placeholder, exp.Parameter):
        return None
    return next((as_moment(row["bound"]) for row in ask(trial, dialect, exp.select(node.as_("bound")))), None)
