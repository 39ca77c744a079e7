"""What a column's name can refer to at one place in a query."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from dagtest_sqlglot import exp

from dagtest.sql.schemas.known import Known
from dagtest.sql.text.made_up import is_made_up

Names = list[str] | None
"""A relation's columns; None if they are unknown. A column that the engine names by itself is ""."""

_TAKING_WORDS = (exp.Func, exp.Interval)
_HIDDEN_COLUMN = re.compile(r"oid|ctid|[xc]m(in|ax)|tableoid|_rowid|_(partition|table|file)\w+|[@$].*|metadata\$\w+")
_KEYWORD = re.compile(
    r"default|user|sysdate|rownum|localtime(stamp)?|(session|system)_user|(current|utc)_(date|time|datetime|timestamp)"
    r"|current_(user|user_id|role|schema|catalog|database|namespace|aws_account)"
)
_TAKES_DATE_PART = re.compile(r"(pg)?(date|time|timestamp)_?(part|add|diff|trunc)", re.IGNORECASE)
_WORD = re.compile(
    r"(sql_tsi_|iso|micro|milli)?(second|minute|hour|day|week|month|quarter|year)s?|\w*day\w*|epoch|nfk?[cd]|date|time"
)


@dataclass
class Source:
    """An item of a FROM clause."""

    alias: str
    names: Names
    label: str = ""
    """How messages name it; empty if it may bring aliases of its own."""
    known: Known | None = None

    @cached_property
    def folded(self) -> frozenset[str]:
        return frozenset(name.lower() for name in self.names or ())

    def may_have(self, name: str) -> bool:
        return self.names is None or name in self.folded or "" in self.folded


@dataclass
class Scope:
    parent: "Scope | None" = None
    sources: list[Source] = field(default_factory=list)
    with_names: dict[str, Names] = field(default_factory=dict)
    aliases: set[str] = field(default_factory=set)
    """The select list's own names, once a clause that may use them is reached."""
    merged: set[str] = field(default_factory=set)
    """Columns that USING or NATURAL made one."""
    may_be_ambiguous: bool = True

    def chain(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    @property
    def is_correlated(self) -> bool:
        return any(scope.sources for scope in self.chain() if scope is not self)

    def named(self, alias: str) -> list[Source]:
        return [source for scope in self.chain() for source in scope.sources if source.alias.lower() == alias]

    def may_have(self, name: str) -> bool:
        return bool(self.named(name)) or any(
            name in scope.aliases or any(source.may_have(name) for source in scope.sources) for scope in self.chain()
        )

    def owners(self, name: str) -> list[Source]:
        """The sources that surely have a column, if it is an error for that to be several."""
        if not self.may_be_ambiguous or name in self.merged or name in self.aliases:
            return []
        return [source for source in self.sources if name in source.folded]


def is_column(node: exp.Column) -> bool:
    """sqlglot also makes columns of date parts, bare keywords, collations and the names of arguments."""
    parent = node.parent
    if isinstance(parent, exp.Collate | exp.Is) and node.arg_key == "expression":
        return False
    if isinstance(parent, exp.Kwarg | exp.PropertyEQ | exp.Extract) and node.arg_key == "this":
        return False
    if not isinstance(node.this, exp.Identifier | exp.Star):
        return False
    if isinstance(parent, exp.Anonymous) and node.index == 0 and _TAKES_DATE_PART.fullmatch(parent.name):
        return False
    name = node.name.lower()
    is_word = isinstance(parent, _TAKING_WORDS) and _WORD.fullmatch(name)
    is_depth = name == "level" and node.root().find(exp.Connect)
    is_keyword = not (node.table or node.this.args.get("quoted")) and (is_depth or _KEYWORD.fullmatch(name))
    return not (is_word or is_keyword or is_made_up(name) or _HIDDEN_COLUMN.fullmatch(name))
