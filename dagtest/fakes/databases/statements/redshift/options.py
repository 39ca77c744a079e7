"""What Redshift's COPY and UNLOAD share: their options, and the fake S3."""

from collections.abc import Collection, Mapping

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.statements.files.delimited import postgres_escape
from dagtest.fakes.objects import BucketStore

Options = dict[str, str]

_AUTHORISATION = ("CREDENTIALS", "IAM_ROLE", "ACCESS_KEY_ID")
_VALUED = (*_AUTHORISATION, "SECRET_ACCESS_KEY", "SESSION_TOKEN", "REGION", "DELIMITER", "NULL")
_SWITCHES = ("ON", "OFF", "TRUE", "FALSE", "PRESET", "VERBOSE", "AUTO")


def read_option(reader: Reader, flags: Collection[str], valued: Collection[str]) -> Options:
    """A flag's value is the string or switch that follows it, if any."""
    reader.accept("WITH")
    reader.accept("FORMAT AS", "FORMAT")
    name = reader.expect(*_VALUED, *valued, *flags)
    reader.accept("AS")
    if name in flags:
        return {name: reader.string() if reader.sees_string() else reader.accept(*_SWITCHES)}
    value = reader.take().text
    reader.accept("MB", "GB")
    return {name: value}


def check_options(options: Options, conflicts: Mapping[str, Collection[str]]) -> None:
    """`conflicts` gives, for an option, those that Redshift refuses beside it."""
    if not any(name in options for name in _AUTHORISATION):
        raise Fault.OTHER("authorization is required: give IAM_ROLE or CREDENTIALS")
    if "ACCESS_KEY_ID" in options and "SECRET_ACCESS_KEY" not in options:
        raise Fault.OTHER("ACCESS_KEY_ID needs SECRET_ACCESS_KEY")
    for name in options:
        for other in conflicts.get(name, ()):
            if other in options:
                raise Fault.UNSUPPORTED(f"{other} cannot be used with {name}")


def delimiter_of(options: Options) -> str:
    given = options.get("DELIMITER", "," if "CSV" in options else "|")
    delimiter = postgres_escape(given) if len(given) > 1 else given
    if len(delimiter.encode()) != 1:
        raise Fault.OTHER("the delimiter must be a single ASCII character")
    return delimiter


def bucket_store(location: str, session: DatabaseSession) -> BucketStore:
    if location.lower().startswith(("s3a://", "s3n://", "https://")):
        raise Fault.OTHER(f"{location!r} is no place that Redshift loads or unloads at; write s3://bucket/key")
    if not location.startswith("s3://") or session.store.s3 is None:
        raise UnsupportedError(f"loading or unloading at {location}")
    return session.store.s3
