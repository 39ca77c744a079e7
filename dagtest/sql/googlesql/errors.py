"""The two ways in which a statement does not get through: BigQuery would refuse it, or we cannot tell."""

from dagtest.model.sql import SqlFault


class Refused(Exception):
    """BigQuery would refuse this SQL, in these words."""

    def __init__(self, message: str, offset: int | None = None, kind: SqlFault = "invalid") -> None:
        super().__init__(message)
        self.message, self.kind = message, kind
        self.offset = offset
        """The index of the culprit in the text that was parsed."""


class UnknownTable(Refused):
    """The scope has no table of this name, as it was written."""

    def __init__(self, name: str, offset: int | None) -> None:
        super().__init__(f"Table not found: {name}", offset, "unknown-name")
        self.name = name


class UnknownRoutine(Refused):
    """The scope has no function of this name, which is qualified with a dataset and so may well exist."""

    def __init__(self, name: str, message: str, offset: int | None) -> None:
        super().__init__(message, offset, "unknown-name")
        self.name = name


class Failed(Refused):
    """The SQL is valid, and failed on the data."""


class Unsupported(Exception):
    """This SQL may be valid, but it cannot be analysed or evaluated here."""
