"""One client's session: each exchange with the server is recorded, and tried again if what it lacks can be supplied."""

import re
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from dagtest.fakes.databases.real.postgres.link import (
    SYNC,
    Message,
    Refusal,
    ServerLink,
    execution_of,
    literal,
    query_of,
    refusal_in,
)
from dagtest.fakes.databases.real.postgres.meter import Effect, Measurement, effects_of, start_measuring
from dagtest.fakes.databases.real.postgres.rewriting import rewritten
from dagtest.fakes.databases.real.postgres.supplies import Supplies
from dagtest.fakes.databases.real.postgres.tables import clock_setting
from dagtest.fakes.databases.recording import note_statement, record_sql
from dagtest.fakes.databases.wire.stream import MessageBody
from dagtest.sql.text.statements import Statement, split

Continuation = Callable[[list[Message]], list[Message]]
"""Gives the client the answers so far, and returns what it sends next."""

_TRANSACTION_VERBS = ("BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT", "SAVEPOINT", "RELEASE")
_UNMEASURED_VERBS = (*_TRANSACTION_VERBS, "SHOW", "DISCARD", "DEALLOCATE", "CLOSE", "RESET", "LISTEN")
_LOOP_VERBS = ("INSERT", "UPDATE", "DELETE")
_LOCKING_VERBS = (*_LOOP_VERBS, "SELECT", "WITH", "MERGE")
_VALUES = re.compile(r"'[^']*(?:''[^']*)*'(?:::\w+)?|(?<![\w$]) ?-?\d[\d.e]*|\b(?:NULL|true|false)\b")
_MAX_REPAIRS = 100
_REMAINS = """
    SELECT format('SELECT set_config(%L, %L, false)', name, setting) FROM pg_settings
    WHERE source = 'session' AND name NOT LIKE 'transaction%'
    UNION ALL
    SELECT CASE WHEN from_sql THEN statement ELSE format(
        'PREPARE %I%s AS %s', name, '(' || nullif(array_to_string(parameter_types, ','), '') || ')', statement
    ) END FROM pg_prepared_statements WHERE name <> 'dagtest'
"""


class PostgresSession:
    def __init__(self, link: ServerLink, supplies: Supplies, sessions: set["PostgresSession"], database: str) -> None:
        self.link, self._supplies, self._sessions, self._database = link, supplies, sessions, database
        self._stage = supplies.stage
        self.used_by = self._stage.activity
        self.has_ended = False
        self._remains: list[str] = []
        """The statements that give a new session the settings and prepared statements that this one ended with."""
        self.lock = threading.RLock()
        self._prepared: dict[str, Statement] = {}
        self._uncommitted: list[Effect] = []
        self._savepoints: dict[str, int] = {}
        self._schemas = ["public"]
        self._has_time = False
        """The open transaction has been given the run's clock."""
        self._measuring: Measurement | None = None
        self._loop: tuple[str, Statement] | None = None
        """The latest write and its text without values. Its repetitions are measured together, and not parsed."""

    def answer(self, batch: list[Message], go_on: Continuation) -> list[Message]:
        with self.lock:
            self.used_by = self._stage.activity
            if [kind for kind, _ in batch] == [b"H"]:
                return []  # psycopg flushes after a pipeline. What it sends next is an exchange of its own.
            if len(batch) > 1 or batch[0][0] != b"Q":
                return self._extended(batch, go_on)
            sql = MessageBody(batch[0][1]).text()
            if self._loop and self._loop[0] == _VALUES.sub("", sql) and not self._supplies.failures:
                record_sql(sql, self._stage)
                return self._repeat([query_of(rewritten(sql, self._database))], self._loop[1])
            statements = split(sql, "postgres")
            return self._script(statements, go_on) if statements else self.link.ask(batch)

    def _script(self, statements: Sequence[Statement], go_on: Continuation) -> list[Message]:
        """Send statements one by one, in the transaction that the server would put around them.

        A lone query gets one too, since only its locks show the empty tables that it uses.
        """
        link, implicit = self.link, False
        answers: list[Message] = []

        def go_on_with_all(latest: list[Message]) -> list[Message]:
            earlier, answers[:] = answers[:], []
            return go_on(earlier + latest)

        for statement in statements:
            if statement.verb in _TRANSACTION_VERBS:
                implicit = False
            elif link.status == b"I" and (len(statements) > 1 or statement.verb in _LOCKING_VERBS):
                self._settle_all()
                link.run("BEGIN")
                implicit = True
            sql = self._failure(statement) or rewritten(statement.text, self._database)
            own = self._exchange([query_of(sql)], [statement], go_on_with_all)[:-1]
            answers += [_moved(answer, statement.start) for answer in own]
            if refusal_in(own):
                break
        if implicit:
            ending = link.ask([query_of("COMMIT")])
            self._follow_transaction(ending, None)
            answers += [answer for answer in ending[:-1] if answer[0] != b"C"]
        return [*answers, (b"Z", link.status)]

    def _extended(self, batch: list[Message], go_on: Continuation) -> list[Message]:
        statements: dict[Statement, None] = {}
        batch = self._read_batch(batch, statements)
        if self._loop and list(statements) == [self._loop[1]] and batch[-1] == SYNC:
            return self._repeat(batch, self._loop[1])
        return self._exchange(batch, list(statements), lambda answers: self._read_batch(go_on(answers), {}))

    def _read_batch(self, batch: list[Message], statements: dict[Statement, None]) -> list[Message]:
        """Give the messages to send, and collect the statements that they prepare or run."""
        changed: list[Message] = []
        for kind, data in batch:
            body = MessageBody(data)
            if kind == b"P":
                name, sql = body.text(), body.text()
                self._prepared.pop(name, None)
                for statement in split(sql, "postgres")[:1]:
                    self._prepared[name], statements[statement] = statement, None
                data = f"{name}\0{rewritten(sql, self._database)}\0".encode(errors="surrogateescape") + body.read()
            elif kind == b"B" and (bound := self._prepared.get((body.text(), body.text())[1])):
                statements[bound] = None
                if failure := self._failure(bound):
                    return [*changed, *execution_of(failure), batch[-1]]
            changed.append((kind, data))
        return changed

    def _failure(self, statement: Statement) -> str | None:
        """Record the statement. If it is to fail, give SQL that does."""
        if failure := note_statement(statement, self._stage, self._supplies.failures):
            block = f"BEGIN RAISE EXCEPTION USING MESSAGE = {literal(failure)}; END"
            return f"DO {literal(block)}"
        return None

    def _repeat(self, batch: list[Message], statement: Statement) -> list[Message]:
        if self._measuring is None and self.link.status != b"E":
            self._begin(statement, self.link.status == b"T")
        answers = self.link.ask(batch)
        if refusal := refusal_in(answers):
            self.settle()
            self._supplies.blame(refusal, statement, self._schemas, self._uncommitted)
        return answers

    def _exchange(self, batch: list[Message], statements: list[Statement], go_on: Continuation) -> list[Message]:
        link, self._loop = self.link, None
        self._settle_all()
        work = [statement for statement in statements if not _is_unmeasured(statement)] if link.status != b"E" else []
        guarded = bool(work) and link.status == b"T" and len(work) == len(statements)
        may_repeat = bool(work) and (guarded or link.status == b"I")
        if work:
            self._begin(work[0], guarded)
        if guarded:
            link.run("SAVEPOINT dagtest")
        batches, tried = [batch], set[str]()
        answers = link.ask(batch)
        while True:
            if work and (refusal := refusal_in(answers)):
                culprit = work[-1]
                is_new = may_repeat and str(refusal.fields) not in tried and len(tried) < _MAX_REPAIRS
                tried.add(str(refusal.fields))
                repair = self._supplies.repair(refusal, culprit, self._schemas, self._uncommitted) if is_new else None
                if repair is not None:
                    answers = self._again(batches, repair, culprit, guarded)
                    continue
                self._supplies.blame(refusal, culprit, self._schemas, self._uncommitted)
                work = []
                self._measuring = None
            if link.is_ready:
                break
            batches.append(go_on(answers))
            answers = link.ask(batches[-1])
        if guarded and link.status == b"T":
            link.run("RELEASE dagtest")
        self.settle()
        self._follow_transaction(answers, statements[0] if statements else None)
        if len(work) == 1 and work[0].verb in _LOOP_VERBS:
            self._loop = _VALUES.sub("", work[0].text), work[0]
        return answers

    def _begin(self, statement: Statement, in_transaction: bool) -> None:
        link = self.link
        self._settle_all()
        if not self._has_time or link.status == b"I":
            link.run(clock_setting(self._stage))
            self._has_time = link.status == b"T"
        self._supplies.prepare(statement, link, self._uncommitted)
        self._schemas = [str(schema) for (schema,) in link.run("SELECT unnest(current_schemas(false))")]
        self._measuring = start_measuring(statement, link, in_transaction)

    def _again(
        self, batches: list[list[Message]], repair: list[str], statement: Statement, guarded: bool
    ) -> list[Message]:
        """The client has had the answers to all but the last batch."""
        link = self.link
        if not link.is_ready:
            link.ask([SYNC])
        if guarded:
            # An open transaction hears of new functions and types only when it takes a lock that it does not hold.
            new_lock = "SELECT FROM pg_catalog.pg_seclabel"
            link.run("ROLLBACK TO dagtest", new_lock, "ROLLBACK TO dagtest", "RELEASE dagtest")
        self._measuring = None
        link.run(*repair)
        self._begin(statement, guarded)
        if guarded:
            link.run("SAVEPOINT dagtest")
        # A statement stays prepared when its transaction is rolled back.
        names = [MessageBody(data).text() for batch in batches for kind, data in batch if kind == b"P"]
        link.ask([*((b"C", b"S" + name.encode() + b"\0") for name in names), SYNC])
        for batch in batches:
            if refusal_in(answers := link.ask(batch)):
                break
        return answers

    def _settle_all(self) -> None:
        """Statistics are the whole server's, so no other session's loop may be left half measured."""
        for session in list(self._sessions):
            if session._measuring and session.lock.acquire(blocking=False):
                try:
                    session.settle()
                finally:
                    session.lock.release()

    def settle(self) -> None:
        """Finish measuring. Reads are recorded at once, and writes when they are committed."""
        measuring, self._measuring = self._measuring, None
        if measuring is None or self.link.status == b"E":
            return
        effects = effects_of(measuring, self.link)
        self._supplies.record([effect for effect in effects if effect.mode == "read"])
        for effect in (effect for effect in effects if effect.mode != "read"):
            self._uncommitted.append(effect)
            self._stage.note_change(effect.touch)
        if self.link.status == b"I":
            self._follow_transaction([], None)

    def _follow_transaction(self, answers: list[Message], statement: Statement | None) -> None:
        undone = (b"C", b"ROLLBACK\0") in answers or refusal_in(answers)
        if self.link.status == b"I":
            self._supplies.record([] if undone else self._uncommitted)
            self._uncommitted, self._savepoints, self._has_time = [], {}, False
        elif statement and statement.verb == "SAVEPOINT":
            self._savepoints[statement.tokens[-1].text] = len(self._uncommitted)
        elif statement and statement.verb == "ROLLBACK":
            del self._uncommitted[self._savepoints.get(statement.tokens[-1].text, 0) :]
            self._has_time = False

    def end(self) -> None:
        """Give up the server's session, with its locks and its open transaction. One that is busy is left alone."""
        if not self.lock.acquire(timeout=1):
            return
        try:
            with self.link, suppress(OSError, Refusal):
                self.has_ended = True
                self._sessions.discard(self)
                self.settle()
                if self.link.status == b"E":
                    self.link.ask([query_of("ROLLBACK AND CHAIN")])
                self._remains = [str(sql) for (sql,) in self.link.run(_REMAINS)]
        finally:
            self.lock.release()

    def take_over(self, ended: "PostgresSession") -> None:
        """The client does not know of the change, so it counts on what it had set up."""
        self._prepared = ended._prepared
        for sql in ended._remains:
            with suppress(Refusal):
                self.link.run(sql)
        if ended.link.status != b"I":
            self.link.run("BEGIN")


def _is_unmeasured(statement: Statement) -> bool:
    return statement.verb in _UNMEASURED_VERBS or (statement.verb == "SET" and " ROLE " not in statement.outline)


def _moved(answer: Message, offset: int) -> Message:
    """An error's position counts from the start of what the client sent."""
    if answer[0] != b"E" or "P" not in (refusal := Refusal(answer[1])).fields:
        return answer
    refusal.fields["P"] = str(int(refusal.fields["P"]) + offset)
    return refusal.to_message()
