"""Errors, with each server's own number and SQLSTATE."""

from enum import Enum
from typing import Any

from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, Flavour
from dagtest.model.errors import UsageError


class Fault(Enum):
    """A kind of error. Calling one with the details of its message gives the exception."""

    def __init__(self, number: int, mysql_state: str, state: str, mysql_message: str, message: str = "") -> None:
        """The servers share a message, unless tasks may look for each one's own words."""
        self.number, self.mysql_state, self.postgres_state = number, mysql_state, state
        self.mysql_message, self.postgres_message = mysql_message, message or mysql_message

    # fmt: off
    UNSUPPORTED = 1235, "42000", "0A000", "{0}"
    OTHER = 1105, "HY000", "XX000", "{0}"
    SYNTAX = 1064, "42000", "42601", "You have an error in your SQL syntax: {0}", "syntax error: {0}"
    EMPTY = 1065, "42000", "42601", "Query was empty"
    MANY_COMMANDS = 1064, "42000", "42601", "multiple commands cannot be sent at once here"
    NO_SCHEMA = 1049, "42000", "3F000", "Unknown database '{0}'", 'schema "{0}" does not exist'
    SCHEMA_EXISTS = (1007, "HY000", "42P06",
                     "Can't create database '{0}'; database exists",
                     'schema "{0}" already exists')
    NO_TABLE = 1146, "42S02", "42P01", "Table '{0}' doesn't exist", 'relation "{0}" does not exist'
    NO_TABLE_TO_DROP = 1051, "42S02", "42P01", "Unknown table '{0}'", 'table "{0}" does not exist'
    TABLE_EXISTS = 1050, "42S01", "42P07", "Table '{0}' already exists", 'relation "{0}" already exists'
    WRONG_OBJECT = 1347, "HY000", "42809", "'{0}' is not {1}", '"{0}" is not a {1}'
    DEPENDED_ON = 3730, "HY000", "2BP01", "cannot drop {0} because other objects depend on it: {1}"
    INDEX_EXISTS = 1061, "42000", "42P07", "Duplicate key name '{0}'", 'relation "{0}" already exists'
    NO_OBJECT = 1091, "42000", "42704", "Can't DROP '{0}'; check that column/key exists", '"{0}" does not exist'
    NO_COLUMN = 1054, "42S22", "42703", "Unknown column '{0}' in 'field list'", 'column "{0}" does not exist'
    NO_COLUMN_TO_DROP = (1091, "42000", "42703", "Can't DROP '{0}'; check that column/key exists",
                         'column "{0}" does not exist')
    NOT_IN_HAVING = 1054, "42S22", "42703", "Unknown column '{0}' in 'having clause'"
    NO_KEY_COLUMN = 1072, "42000", "42703", 'column "{0}" named in key does not exist'
    NO_QUALIFIER = (1054, "42S22", "42P01", "Unknown column '{0}.{1}' in 'field list'",
                    'missing FROM-clause entry for table "{0}"')
    AMBIGUOUS = 1052, "23000", "42702", "Column '{0}' in field list is ambiguous", 'column reference "{0}" is ambiguous'
    DUPLICATE_COLUMN = 1060, "42S21", "42701", "Duplicate column name '{0}'", 'column "{0}" specified more than once'
    COLUMN_TWICE = 1110, "42000", "42701", "Column '{0}' specified twice", 'column "{0}" specified more than once'
    DUPLICATE_ALIAS = 1066, "42000", "42712", 'table name "{0}" specified more than once'
    NO_ALIAS = 1248, "42000", "42601", "Every derived table must have its own alias"
    BAD_POSITION = 1054, "42S22", "42P10", "position {0} is not in select list"
    NOT_SELECTED = 3065, "HY000", "42P10", "for SELECT DISTINCT, ORDER BY expressions must appear in select list"
    DISTINCT_ON = 1064, "42000", "42P10", "SELECT DISTINCT ON expressions must match initial ORDER BY expressions"
    UNGROUPED = (1055, "42000", "42803",
                 "Column '{0}' is not in GROUP BY clause; this is incompatible with sql_mode=only_full_group_by",
                 'column "{0}" must appear in the GROUP BY clause or be used in an aggregate function')
    NO_GROUP_BY = 1140, "42000", "42803", 'column "{0}" must appear in a GROUP BY clause or in an aggregate function'
    MISPLACED_AGGREGATE = 1111, "HY000", "42803", "aggregate functions are not allowed here"
    MISPLACED_WINDOW = 3593, "HY000", "42P20", "window functions are not allowed here"
    SET_WIDTH = 1222, "21000", "42601", "each UNION, INTERSECT or EXCEPT query must have the same number of columns"
    SUBQUERY_WIDTH = 1241, "21000", "42601", "subquery must return {0} column(s)"
    SUBQUERY_ROWS = 1242, "21000", "21000", "more than one row returned by a subquery used as an expression"
    LIMIT_IN_SUBQUERY = (1235, "42000", "0A000",
                         "This version of MySQL doesn't yet support 'LIMIT & IN/ALL/ANY/SOME subquery'")
    TARGET_IN_SUBQUERY = 1093, "HY000", "0A000", "You can't specify target table '{0}' for update in FROM clause"
    REOPENED = 1137, "HY000", "0A000", "Can't reopen table: '{0}'; a statement can name a temporary table only once"
    BAD_RECURSION = 3577, "HY000", "42P19", "the recursive part of a WITH query {0}"
    VALUE_COUNT = (1136, "21S01", "42601", "Column count doesn't match value count at row 1",
                   "INSERT has a different number of expressions than target columns")
    NO_FUNCTION = 1305, "42000", "42883", "FUNCTION {0} does not exist", "function {0} does not exist"
    ARGUMENT_COUNT = 1582, "42000", "42883", "Incorrect parameter count in the call to native function '{0}'"
    NO_OPERATOR = 1064, "42000", "42883", "operator does not exist: {0}"
    MIXED_COLLATIONS = 1267, "HY000", "42P21", "Illegal mix of collations ({0},IMPLICIT) and ({1},IMPLICIT)"
    NO_PARTITION = 1526, "HY000", "23514", "Table has no partition for the value of a new row"
    FILE_EXISTS = 1086, "HY000", "58P02", "File '{0}' already exists"
    MISMATCH = 1105, "HY000", "42804", "{0}"
    NO_TYPE = 1064, "42000", "42704", "You have an error in your SQL syntax: bad type {0}", 'type "{0}" does not exist'
    BAD_DEFINITION = 1075, "42000", "42P16", "Incorrect table definition; {0}", "{0}"
    TWO_PRIMARY_KEYS = 1068, "42000", "42P16", "Multiple primary key defined", "multiple primary keys are not allowed"
    TEXT_KEY = 1170, "42000", "42P16", "BLOB/TEXT column '{0}' used in key specification without a key length"
    TEXT_DEFAULT = 1101, "42000", "42P16", "BLOB, TEXT, GEOMETRY or JSON column '{0}' can't have a default value"
    BAD_DEFAULT = 1067, "42000", "42P16", "Invalid default value for '{0}'"
    TOO_WIDE = 1074, "42000", "22023", "Column length too big (max = {0}); use BLOB or TEXT instead"
    KEY_TOO_LONG = 1071, "42000", "54000", "Specified key was too long; max key length is {0} bytes"
    INCOMPATIBLE_KEY = (3780, "HY000", "42804",
                        "Referencing column '{0}' and referenced column '{1}' in a foreign key are incompatible")
    NOT_NULL = (1048, "23000", "23502", "Column '{0}' cannot be null",
                'null value in column "{0}" of relation "{1}" violates not-null constraint')
    NO_DEFAULT = 1364, "HY000", "23502", "Field '{0}' doesn't have a default value"
    GENERATED = 3105, "HY000", "428C9", 'cannot insert a non-DEFAULT value into column "{0}"'
    DUPLICATE_KEY = (1062, "23000", "23505", "Duplicate entry '{1}' for key '{0}'",
                     'duplicate key value violates unique constraint "{0}": ({1}) already exists')
    CHECK = 3819, "HY000", "23514", "Check constraint '{0}' is violated.", 'new row violates check constraint "{0}"'
    NO_PARENT = (1452, "23000", "23503", "Cannot add or update a child row: a foreign key constraint fails ({0}, {1})",
                 'insert or update on table "{0}" violates foreign key constraint "{1}"')
    HAS_CHILDREN = (1451, "23000", "23503",
                    "Cannot delete or update a parent row: a foreign key constraint fails ({0}, {1})",
                    'update or delete on table "{0}" violates foreign key constraint "{1}"')
    TRUNCATE_PARENT = 1701, "42000", "0A000", "cannot truncate a table referenced in a foreign key constraint ({0})"
    NO_ARBITER = (1105, "HY000", "42P10",
                  "there is no unique or exclusion constraint matching the ON CONFLICT specification")
    ROW_TWICE = 1105, "HY000", "21000", "{0} command cannot affect row a second time"
    TOO_LONG = 1406, "22001", "22001", "Data too long for a column of type {0}", "value too long for type {0}"
    OUT_OF_RANGE = 1264, "22003", "22003", "Out of range value for a column of type {0}", "{0} out of range"
    OVERFLOW = 1690, "22003", "22003", "{0} value is out of range", "{0} out of range"
    BAD_VALUE = 1366, "HY000", "22P02", "Incorrect {0} value: '{1}'", 'invalid input syntax for type {0}: "{1}"'
    TRUNCATED = 1265, "01000", "22P02", "Data truncated for {0} value '{1}'", 'invalid input value for {0}: "{1}"'
    TRUNCATED_OPERAND = 1292, "22007", "22P02", "Truncated incorrect {0} value: '{1}'"
    BAD_DATE = 1292, "22007", "22007", "Incorrect {0} value: '{1}'", 'invalid input syntax for type {0}: "{1}"'
    DATE_RANGE = 1292, "22007", "22008", "Incorrect {0} value: '{1}'", 'date/time field value out of range: "{1}"'
    BAD_DATE_OPERAND = 1525, "HY000", "22007", "Incorrect {0} value: '{1}'"
    DATE_OVERFLOW = 1441, "22008", "22008", "Datetime function: datetime field overflow"
    CUT_SHORT = 1260, "HY000", "22001", "A row was cut by GROUP_CONCAT(); raise group_concat_max_len"
    BAD_JSON = 3140, "22032", "22P02", "Invalid JSON text: {0}", "invalid input syntax for type json: {0}"
    BAD_JSON_PATH = 3143, "42000", "22023", "Invalid JSON path expression here: {0}"
    BAD_ARGUMENT = 1411, "HY000", "22023", "{0}"
    DIVISION_BY_ZERO = 1365, "22012", "22012", "Division by 0", "division by zero"
    BAD_COPY = 1261, "01000", "22P04", "{0}"
    LOCAL_DISABLED = 3948, "42000", "0A000", "Loading local data is disabled; enable local_infile on the client"
    ABORTED = 1105, "HY000", "25P02", "current transaction is aborted, commands ignored until end of transaction block"
    IN_TRANSACTION = 1105, "HY000", "25001", "{0} cannot run inside a transaction block"
    NO_TRANSACTION = 1105, "HY000", "25P01", "{0} can only be used in transaction blocks"
    NO_SAVEPOINT = 1305, "42000", "3B001", "SAVEPOINT {0} does not exist", 'savepoint "{0}" does not exist'
    READ_ONLY = 1792, "25006", "25006", "the transaction is read-only"
    NOT_POPULATED = 1105, "HY000", "55000", 'materialized view "{0}" has not been populated'
    BAD_FOREIGN_KEY = 1822, "HY000", "42830", "{0}"
    # fmt: on

    def __call__(self, *details: object) -> "RefusedError":
        return RefusedError(self, *details)


class SqlError(Exception):
    """An error that the client is sent."""

    def __init__(self, fault: Fault, *details: object) -> None:
        super().__init__(fault, *details)
        self.fault, self.details = fault, details
        self.absent: Any = None
        """The name of a table that nobody supplied, created or dropped."""
        self.place = ""
        """The column, row or file that the message is about."""

    def lacking(self, table: Any) -> "SqlError":
        self.absent = table
        return self

    def at(self, place: str) -> "SqlError":
        self.place = f"{self.place}, {place}" if self.place else place
        return self

    def state(self, flavour: Flavour) -> str:
        return self.fault.mysql_state if flavour is MYSQL else self.fault.postgres_state

    def message(self, flavour: Flavour) -> str:
        template = self.fault.mysql_message if flavour is MYSQL else self.fault.postgres_message
        text = template.format(*self.details)
        return f"{text} ({self.place})" if self.place else text


class RefusedError(SqlError):
    """What the real server would also refuse."""


class UnsupportedError(SqlError):
    """What the fake cannot be sure to do as the real server would. It is nobody's fault."""

    def __init__(self, what: str) -> None:
        super().__init__(Fault.UNSUPPORTED, what)

    def message(self, flavour: Flavour) -> str:
        return f"dagtest's fake {flavour.label} does not support {self.details[0]}"


class StrictModeError(RefusedError):
    """MySQL only warns of this in a query and goes on with `fallback`. In a write, strict mode makes it an error."""

    def __init__(self, error: SqlError, fallback: Any = None) -> None:
        super().__init__(error.fault, *error.details)
        self.fallback = fallback


class QueryError(UsageError):
    """The server's answer to a test's own `query`, `rows` or `load`."""


def only_in_postgres(flavour: Flavour, error: SqlError) -> SqlError:
    """Postgres's typing is strict and known. The others convert more, so there the same text is merely unsupported."""
    return error if flavour is POSTGRES else UnsupportedError(f"this mix of types ({error.message(POSTGRES)})")
