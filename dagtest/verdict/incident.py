"""What an exception tells of its own cause."""

import linecache
import re
from collections.abc import Iterator, Sequence
from datetime import date
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from types import FrameType, ModuleType, TracebackType

from dagtest.model.obstacles import Obstacle
from dagtest.model.sql import MADE_UP
from dagtest.verdict.events import Call, Event
from dagtest.verdict.frames import UserCode, bash_result, causes
from dagtest.verdict.influence import Flow, TracebackSite
from dagtest.verdict.refusals import is_sql_mistake

_PLAIN = (NameError, SyntaxError, IndentationError, TabError, ImportError, ModuleNotFoundError)
# Python's words for a call that does not fit its function, and Airflow's for one that does not fit its operator.
_WRONG_CALL = re.compile(
    r"unexpected keyword argument|missing \d+ required|missing keyword argument|Invalid arguments were passed"
)
_MADE_UP = re.compile(MADE_UP.replace("_", "[_-]"))
_SHOWS_BLANK = re.compile(r"""None|''|\"\"|missing \d+ required""")
_FAKE_NAME = re.compile(r"(?<![\w/.-])(?<!blocked by )dagtest(-project)?(?![\w/'-])|'dagtest'")
_ASKS_NAME = re.compile(r"\b(current_(database|catalog|user)|session_user)\b|\buser\(\)", re.IGNORECASE)
# The words of Postgres and Redshift, MySQL and BigQuery.
_UNKNOWN_NAME = re.compile(
    r"""column "?(?:\w+\.)?(\w+)\b.* does not exist|Unknown column '(?:\w+\.)?(\w+)|[Nn]ame:? (\w+)"""
)
_BLAMES_EXTRAS = re.compile(r"\bextra field|\bextras\b|\bconnection\b.*\bextra\b|\bextra\b.*\bconnection\b", re.I)
_SYNTAX_ERROR = re.compile(r"[Ss]yntax error|error in your SQL syntax")
_REMOVED_KEYS = ("execution_date", "next_ds", "prev_ds", "tomorrow_ds", "yesterday_ds")
"""Airflow 2's context has these, and Airflow 3's does not."""
_MAX_ITEMS = 100


class Incident:
    """An error, with the places in the user's code that led to it."""

    def __init__(self, code: UserCode, error: BaseException, sql: Sequence[str] = (), written: str = "") -> None:
        """`sql` is what the code has sent so far, and `written` the task's own text before rendering."""
        self.code, self.error, self._written = code, error, written
        self.chain = list(causes(error))
        self.message = "\n".join(map(str, self.chain))
        self.statements, self.sql = len(sql), sql[-1] if sql else ""
        self._has_asked_name = any(map(_ASKS_NAME.search, sql))
        self._traces = [trace for cause in self.chain if (trace := list(_entries(cause.__traceback__)))]
        self.trails = list(filter(None, map(self._trail, self._traces)))
        """For each exception of the chain, the user's frames, deepest last."""

    @cached_property
    def is_plain_mistake(self) -> bool:
        """Whether no data, setting or service would have prevented it."""
        error = self.error
        if _MADE_UP.search(f"{error} {getattr(error, 'text', '')}"):
            return False
        if isinstance(error, AttributeError):
            return self._is_raised_by_user and _is_misspelling(error)
        if isinstance(error, KeyError) and self._is_raised_by_user and len(self.trails[0]) == 1:
            # A key that is nearly one of the context's is misspelt. Any other may have been meant to come from data.
            known = self._traces[0][-1].tb_frame.f_locals.values()
            keys = [str(key) for each in known if type(each) is dict for key in each]
            is_near = bool(get_close_matches(str(error).strip("'"), [*keys, *_REMOVED_KEYS], cutoff=0.85))
            return is_near and Flow.reads_kwargs_at(self.code.root, self.trails[0][-1], error.args[:1])
        if _WRONG_CALL.search(str(error)):
            return not self._names_came_from_data()
        if isinstance(error, NameError) and self.trails:
            # A name that is set under a test may be unset because of what was tested.
            name = re.findall(r"'(\w+)'|$", str(error))[0]
            return not Flow.assigns(self.code.root, self.trails[0][-1], name)
        return type(error) in _PLAIN

    @cached_property
    def is_sql_mistake(self) -> bool:
        return any(map(is_sql_mistake, self.chain))

    @property
    def is_sql_syntax_error(self) -> bool:
        return self.is_sql_mistake and _SYNTAX_ERROR.search(self.message) is not None

    @cached_property
    def is_own_complaint(self) -> bool:
        """Whether the user's own `raise`, `assert` or `exit` objected."""
        if not self._is_raised_by_user and not isinstance(self.error, SystemExit):
            return False
        return bool(self.trails) and Flow.objects_at(self.code.root, self.trails[0][-1])

    @cached_property
    def is_refusal_of_argument(self) -> bool:
        """Whether Airflow refused to build a DAG or a task. It does so in the function that holds the wrong value."""
        module = self._traces[0][-1].tb_frame.f_globals.get("__name__", "") if self._traces else ""
        functions = {entry.tb_frame.f_code.co_name for entry in self._traces[0]} if self._traces else set()
        return module.startswith("airflow.") and not functions.isdisjoint(("__init__", "validate", "add_task"))

    @property
    def may_come_from_blank(self) -> bool:
        trips_on_nothing = isinstance(self.error, LookupError | StopIteration) or _SHOWS_BLANK.search(self.message)
        return bool(
            trips_on_nothing or self.is_own_complaint or self._is_refused_by_server or not self._is_raised_by_user
        )

    @property
    def blames_extras(self) -> bool:
        return _BLAMES_EXTRAS.search(self.message) is not None

    @property
    def shows_fake_name(self) -> bool:
        return _FAKE_NAME.search(self.message) is not None

    @property
    def is_about_fake_name(self) -> bool:
        return self.shows_fake_name or self._has_asked_name

    @property
    def refuses_written_name(self) -> bool:
        """Whether the server does not know a name that the task spells out, so that no value can have put it there."""
        return self._refuses_name_in(self._written)

    def may_come_from_skipped_work(self, arguments: str) -> bool:
        """`arguments` are those of a task that did not run, which may have left the servers otherwise."""
        if self.is_sql_mistake:
            return self._refuses_name_in(arguments)
        # An operator that has used a fake may have found it in another state. A shell command has its own events.
        is_of_operator = not self.trails and not self._is_of_code and bash_result(self.error) is None
        return is_of_operator or self._is_refused_by_server

    @property
    def may_be_on_purpose(self) -> bool:
        """Whether failing may be the task's job, on a path that production seldom takes."""
        return self.is_own_complaint or not (self.trails or self._is_of_code or self.is_sql_mistake)

    def may_depend_on_rows(self, columns: Sequence[str]) -> bool:
        """Other rows would have the same columns and types."""
        error = self.error
        if isinstance(error, KeyError) and error.args and isinstance(key := error.args[0], str):
            return key in columns or not (get_close_matches(key, columns, cutoff=0.8) and self._is_written_out(key))
        if isinstance(error, TypeError | AttributeError) and self._is_raised_by_user and not self.is_own_complaint:
            return "None" in self.message
        return True

    def arose_in(self, call: Call | None) -> bool:
        """Whether it was raised before that call had come back to the user's code, or to the operator's."""
        for trace in self._traces if call else ():
            lines = {entry.tb_frame: entry.tb_lasti for entry in trace}
            own = [frame for frame in call or () if self.code.relative(frame.f_code.co_filename)]
            if own and call and lines.get(own[0]) == call[own[0]] and self._deepest_own(trace) is own[0]:
                return True
            if not own and not self.trails and any(frame in lines for frame in call or ()):
                return True
        return False

    def is_reached_from(self, event: Event) -> bool:
        """Whether what was obtained at a place in the user's code, or given to the task, can reach the failure."""
        root, stack, key = self.code.root, event.stack, event.key
        if not self.trails:
            return not stack or Flow(root, stack).leaves_function()
        return any(Flow(root, stack, trail, key=key).reaches_failure() for trail in self.trails)

    def names(self, obstacle: Obstacle) -> bool:
        """Whether the message tells of what is lacking."""
        name = re.split(r"[ ./:]", (obstacle.subject or "").rstrip("/*"))[-1]
        return obstacle.reason in self.message or bool(name and re.search(rf"\b{re.escape(name)}\b", self.message))

    def shows(self, value: str) -> bool:
        """Whether a stand-in is in the message, or among the variables of the library function that objected."""
        raisers = [trace[-1] for trace in self._traces]
        variables = [_tested(entry) for entry in raisers if not self.code.relative(entry.tb_frame.f_code.co_filename)]
        return value in self.message or any(value in text for names in variables for text in _texts(names))

    @property
    def _is_raised_by_user(self) -> bool:
        trace = list(_entries(self.error.__traceback__))
        return bool(trace and self.code.relative(trace[-1].tb_frame.f_code.co_filename))

    @property
    def _is_refused_by_server(self) -> bool:
        return _is_a(self.error, "DatabaseError", "DBAPIError", "GoogleAPICallError", "ClientError")

    @property
    def _is_of_code(self) -> bool:
        return _is_a(self.error, "TypeError", "AttributeError", "TemplateError") or type(self.error) is LookupError

    def _refuses_name_in(self, text: str) -> bool:
        name = _UNKNOWN_NAME.search(self.message)
        return bool(name and re.search(rf"\b{name[name.lastindex or 0]}\b", text, re.IGNORECASE))

    def _is_written_out(self, key: str) -> bool:
        return any(Flow.holds_literal(self.code.root, trail[-1], key) for trail in self.trails)

    def _names_came_from_data(self) -> bool:
        """`**settings`, `expand_kwargs` and `default_args` give a call its argument names."""
        if any(Flow.unpacks_at(self.code.root, trail[-1]) for trail in self.trails):
            return True
        if any(entry.tb_frame.f_code.co_name == "unmap" for trace in self._traces for entry in trace):
            return True
        values = [value for trace in self._traces for value in trace[-1].tb_frame.f_locals.values()]
        return any(isinstance(value, dict) and MADE_UP in value for value in values)

    def _deepest_own(self, trace: list[TracebackType]) -> FrameType | None:
        frames = (entry.tb_frame for entry in reversed(trace))
        return next((frame for frame in frames if self.code.relative(frame.f_code.co_filename)), None)

    def _trail(self, trace: list[TracebackType]) -> list[TracebackSite]:
        return [
            TracebackSite(path, entry.tb_lineno, entry.tb_frame.f_code.co_name, _span(entry))
            for entry in trace
            if (path := self.code.relative(entry.tb_frame.f_code.co_filename))
        ]


def _is_a(error: BaseException, *names: str) -> bool:
    return any(base.__name__ in names for base in type(error).__mro__)


def _is_misspelling(error: AttributeError) -> bool:
    """Of a module's name, or of a method of a built-in type. Other objects may take their attributes from data."""
    owner, name = getattr(error, "obj", None), getattr(error, "name", None) or ""
    is_near = isinstance(owner, str | list | dict | date) and get_close_matches(name, dir(owner), cutoff=0.85)
    return isinstance(owner, ModuleType) or bool(is_near)


def _entries(entry: TracebackType | None) -> Iterator[TracebackType]:
    while entry:
        yield entry
        entry = entry.tb_next


def _span(entry: TracebackType) -> tuple[int | None, ...] | None:
    """The lines and columns of the failing expression, which Python keeps from 3.11."""
    positions = getattr(entry.tb_frame.f_code, "co_positions", None)
    return next(islice(positions(), max(entry.tb_lasti, 0) // 2, None), None) if positions else None


def _tested(entry: TracebackType) -> dict[str, object]:
    """A constructor holds all its arguments, so take those that the failing line and the test before it name."""
    frame, last = entry.tb_frame, entry.tb_lineno
    if frame.f_code.co_name != "__init__":
        return dict(frame.f_locals)
    source = "".join(linecache.getline(frame.f_code.co_filename, line) for line in (last - 1, last))
    return {name: frame.f_locals[name] for name in re.findall(r"\w+", source) if name in frame.f_locals}


def _texts(variables: dict[str, object]) -> Iterator[str]:
    """Only plain variables: a DAG's `default_args` would show every task a value that none of them refuses."""
    for value in variables.values():
        items = value if isinstance(value, list | tuple) else [value]
        yield from (item for item in items[:_MAX_ITEMS] if isinstance(item, str))
