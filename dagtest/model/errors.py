"""The user's mistakes. Any other exception that reaches the command line is a bug in dagtest."""

from os import PathLike


class UsageError(Exception):
    """A wrong command, setting or installation, told in one sentence."""


class InputError(UsageError):
    """A file that cannot be read as what it should be."""

    def __init__(self, path: str | PathLike[str], line: int | None, cause: str) -> None:
        super().__init__(f"{path}:{line}: {cause}" if line else f"{path}: {cause}")
        self.path, self.line, self.cause = str(path), line, cause


class MissingExtraError(UsageError):
    """An optional part of dagtest is needed and is not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(f"{feature} is not installed; install dagtest[{extra}]")


class MissingTargetError(UsageError):
    """A name that dagtest patches or reads is gone from this version of a library."""

    def __init__(self, *targets: str) -> None:
        super().__init__(
            f"dagtest relies on {', '.join(targets)}, which the installed version of that library does not have; "
            "upgrade dagtest, or go back to an earlier version of the library"
        )
        self.targets = targets
