"""What a file may depend on without Python seeing a read: the clock, a file's age, and files that C code opens."""

import re
import sys
from collections.abc import Iterable
from types import ModuleType

from dagtest.workers.inputs import THIS_HOUR, TODAY
from dagtest.workers.parse_time import ParseTimeCode
from dagtest.workers.sharing import leaves_no_trace

_CLOCK = {"now", "utcnow", "today", "time_ns", "localtime", "gmtime", "ctime", "asctime", "clock_gettime"}
_FILE_TIMES = {"getmtime", "getctime", "getatime", "st_mtime", "st_mtime_ns", "st_ctime", "st_ctime_ns", "st_atime"}
_READS_FROM_C = re.compile(r"(ctypes|dbm|shelve|ssl|geopandas|xarray)\b|pandas\.read_(parquet|hdf|orc|feather)")
# These have compiled parts, and still open the user's files through Python.
_READS_FROM_PYTHON = """aiohttp airflow cryptography google markupsafe msgspec numpy orjson pandas pendulum psycopg
    psycopg2 pydantic ruamel simplejson sqlalchemy sqlglot tomli wrapt yaml"""


def time_inputs(code: ParseTimeCode) -> list[str]:
    """Any library may read the clock, so only a file that calls none but well-known ones is timeless."""
    if leaves_no_trace(code):
        return []
    reads_clock = not _CLOCK.isdisjoint(_members(code)) or any(
        name in ("time.time", "time.strftime") for name in code.library_names
    )
    return [TODAY, THIS_HOUR] if reads_clock else [TODAY]


def reads_unseen(code: ParseTimeCode, compiled: Iterable[ModuleType]) -> bool:
    """`compiled` are the imported modules that are not written in Python."""
    if any(map(_READS_FROM_C.match, code.library_names)) or not _FILE_TIMES.isdisjoint(_members(code)):
        return True
    packages = {name.partition(".")[0] for name in code.library_names}
    unknown = packages - sys.stdlib_module_names - set(_READS_FROM_PYTHON.split())
    stems = tuple(package.lstrip("_") for package in unknown)
    return bool(stems) and any(vars(module)["__loader__"].name.lstrip("_").startswith(stems) for module in compiled)


def _members(code: ParseTimeCode) -> set[str]:
    return code.attributes | {name.rpartition(".")[2] for name in code.library_names}
