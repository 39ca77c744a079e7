"""Runs files of statements on a fake database and on a real server, and compares what a driver sees."""

import json
import math
import re
from dataclasses import dataclass
from decimal import Decimal

from dagtest.fakes.hub import Fakes
from dagtest.sql.text.statements import split

DEPARTURE = re.compile(r"-- MariaDB differs: .*; MySQL gives (.*)")


@dataclass
class Outcome:
    error: object = None
    message: str = ""
    names: tuple = ()
    rows: tuple = ()
    count: int = 0

    @property
    def unsupported(self):
        return "does not support" in self.message and "dagtest" in self.message

    def __str__(self):
        return f"error {self.error}" if self.error else str([list(map(str, row)) for row in self.rows] or self.count)


def connect(fakes: Fakes, service):
    address = {"host": "127.0.0.1", "port": fakes.port(service), "user": "dagtest", "password": "dagtest"}
    if service == "mysql":
        import pymysql

        return pymysql.connect(**address, database="shop", autocommit=True)
    import psycopg2

    connection = psycopg2.connect(**address, dbname="shop")
    connection.autocommit = True
    return connection


def run(connection, sql):
    with connection.cursor() as cursor:
        try:
            cursor.execute(sql)
        except connection.Error as error:
            return Outcome(getattr(error, "pgcode", None) or error.args[0], str(error).strip())
        if cursor.description is None:
            return Outcome(
                count=cursor.rowcount if re.match(r"(?i)insert|update|delete|replace|merge|with", sql) else 0
            )
        rows = [
            tuple(bytes(cell) if isinstance(cell, memoryview) else cell for cell in row) for row in cursor.fetchall()
        ]
        ordered = re.search(r"(?i)order by[^()]*(\([^()]*\)[^()]*)*$", sql)
        names = tuple(column[0] for column in cursor.description)
        return Outcome(names=names, rows=tuple(rows if ordered else sorted(rows, key=_sort_key)))


def _sort_key(row):
    return [json.dumps(float(cell) if isinstance(cell, Decimal) else cell, default=str) for cell in row]


def _same_cell(ours, theirs, service):
    """Floats may differ in their last bits. Postgres's unconstrained NUMERIC may differ in its trailing digits."""
    if type(ours) is not type(theirs):
        return False
    if isinstance(ours, float) or (isinstance(ours, Decimal) and service == "postgres"):
        return math.isclose(ours, theirs, rel_tol=1e-13)
    return str(ours) == str(theirs) if isinstance(ours, Decimal) else ours == theirs


def verdict(ours, theirs, service):
    if ours.error and theirs.error:
        return "agrees" if ours.error == theirs.error else "other error code"
    if ours.error or theirs.error:
        return "blames valid SQL" if ours.error else "accepts invalid SQL"
    same = (ours.names, ours.count, len(ours.rows)) == (theirs.names, theirs.count, len(theirs.rows)) and all(
        _same_cell(*cells, service)
        for rows in zip(ours.rows, theirs.rows, strict=True)
        for cells in zip(*rows, strict=True)
    )
    return "agrees" if same else "differs silently"


def compare(paths, service, fake: Fakes, real: Fakes):
    """Yield a verdict, the statement and the details for each statement of the last file; the others set it up.

    What the fake refuses is kept from the server, so that their tables stay alike. A comment before a statement
    can say that MariaDB departs from MySQL 8 there, and give MySQL's answer according to its manual.
    """
    fake.reset()
    real.reset()
    ours, theirs = connect(fake, service), connect(real, service)
    for path in paths:
        script, end = path.read_text(), 0
        for statement in split(script, service):
            departure, end = DEPARTURE.search(script[end : statement.start]), statement.end
            answer = run(ours, statement.text)
            if departure:
                found, expected = "departure" if str(answer) == departure[1] else "differs silently", departure[1]
            elif answer.unsupported:
                found, expected = "unsupported", None
            else:
                expected = run(theirs, statement.text)
                found = verdict(answer, expected, service)
            if path == paths[-1] or found != "agrees":
                yield found, statement.text, f"fake: {answer!r}\nreal: {expected!r}"
    ours.close()
    theirs.close()
